import { runStatus } from '../../api/runs'
import type { Form as Values } from '../context'
import { pathTo, runPath, withQuery } from '../paths'
import { Field, Input, Select, Submit } from '../ui/form'
import { Empty, Heading, LinkButton, Table, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { grouped, shortRun, titled } from '../ui/words'
import { RunStatus } from './parts'
import type { RunList } from './search'

const anyOf = (all: string, names: readonly string[]): [string, string][] => [
  ['', all],
  ...names.map((name): [string, string] => [name, titled(name)]),
]

export const StreamSelect = ({ values }: { values: Values }) => (
  <Select label="Stream" name="stream" values={values} options={anyOf('All streams', useViewer().tenant.streams)} />
)

export function RunsPage({ items, older, unavailable, filter }: RunList & { filter: Values }) {
  const { find, stream, status, member, from, to } = filter
  const filters = { find, stream, status, member, from, to }
  const filtered = Object.values(filters).some(Boolean)
  const tags = useViewer().me.may.search
  return (
    <>
      <Heading title="Runs">Each is one pass of an agent through a stream.</Heading>
      <form class="filters" action={pathTo('runs')}>
        <Input
          label={tags.length > 0 ? `Run id, ${tags.slice(0, 3).join(' or ')}` : 'Run id'}
          name="find"
          values={filter}
        />
        <StreamSelect values={filter} />
        <Select label="Status" name="status" values={filter} options={anyOf('Any status', runStatus.options)} />
        <Input label="Member" name="member" values={filter} />
        <Field label="Opened from (UTC)">
          <input type="date" name="from" value={from} />
        </Field>
        <Field label="To">
          <input type="date" name="to" value={to} />
        </Field>
        <Submit>Search</Submit>
      </form>
      {unavailable.length > 0 && (
        <p class="callout warn">Left out until an admin recovers them: {unavailable.join(', ')}.</p>
      )}
      <div class="card">
        {items.length > 0 ? (
          <Table
            rows={items}
            columns={{
              Run: (run) => <a href={runPath(run.id)}>{`${titled(run.stream)} ${shortRun(run.id)}`}</a>,
              Status: (run) => <RunStatus run={run} />,
              Phase: ({ phase }) => phase,
              Members: ({ members }) => members.join(', '),
              Steps: ({ steps }) => grouped(steps),
              Opened: (run) => <When time={run.opened_at} />,
            }}
          />
        ) : filtered ? (
          <Empty title="No runs match" action={{ href: pathTo('runs'), label: 'Clear the filters' }}>
            {older.length > 0
              ? 'None of these does, but an older one may.'
              : 'Runs are listed until their stream’s retain has passed. An older one opens by its whole id.'}
          </Empty>
        ) : (
          <Empty title="No runs yet">Runs that you oversee or take part in appear here once they are opened.</Empty>
        )}
      </div>
      <div class="row">
        {older.map((place) => (
          <LinkButton
            href={withQuery(pathTo('runs'), { ...filters, ...place })}
            label={older.length > 1 ? `Older runs, by ${place.by}` : 'Older runs'}
          />
        ))}
      </div>
    </>
  )
}
