import { type RunSummary, runStatus } from '../../api/runs'
import type { Form as Values } from '../context'
import { pathTo, runPath, withQuery } from '../paths'
import { Input, Select, Submit } from '../ui/form'
import { Empty, Heading, LinkButton, Table, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { grouped, shortRun, titled } from '../ui/words'
import { RunStatus } from './parts'

export interface RunList {
  readonly items: readonly RunSummary[]
  /** Where older runs are, by stream: within one, at a cursor. */
  readonly older: readonly { stream: string; cursor?: string }[]
}

const anyOf = (all: string, names: readonly string[]): [string, string][] => [
  ['', all],
  ...names.map((name): [string, string] => [name, titled(name)]),
]

export const StreamSelect = ({ values }: { values: Values }) => (
  <Select label="Stream" name="stream" values={values} options={anyOf('All streams', useViewer().tenant.streams)} />
)

export function RunsPage({ items, older, filter }: RunList & { filter: Values }) {
  const { stream, status, member } = filter
  const filtered = Boolean(stream || status || member)
  return (
    <>
      <Heading title="Runs">Each is one pass of an agent through a stream.</Heading>
      <form class="filters" action={pathTo('runs')}>
        <StreamSelect values={filter} />
        <Select label="Status" name="status" values={filter} options={anyOf('Any status', runStatus.options)} />
        <Input label="Member or run id" name="member" values={filter} />
        <Submit>Filter</Submit>
      </form>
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
            {older.length > 0 ? 'None of these does, but an older one may.' : 'Try another stream, status or member.'}
          </Empty>
        ) : (
          <Empty title="No runs yet">Runs that you oversee or take part in appear here once they are opened.</Empty>
        )}
      </div>
      <div class="row">
        {older.map((place) => (
          <LinkButton
            href={withQuery(pathTo('runs'), { status, member, ...place })}
            label={`More of ${place.stream}`}
          />
        ))}
      </div>
    </>
  )
}
