import { Hono } from 'hono'
import type { InboxItem } from '../../api/runs'
import type { ConsoleEnv, Form as Values } from '../context'
import { HOME, withQuery } from '../paths'
import { page } from '../respond'
import { Select, Submit } from '../ui/form'
import { Live } from '../ui/live'
import { Empty, Heading, LinkButton } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { counted, titled } from '../ui/words'
import { loadInbox, type Slice } from './load'
import { KINDS, Task } from './task'

interface Props {
  readonly slices: readonly Slice[]
  readonly items: readonly InboxItem[]
  readonly filter: Values
}

function Tasks({ slices, items }: Props) {
  const oldestFirst = items.toSorted((a, b) => a.since.localeCompare(b.since))
  const groups = Object.entries(KINDS)
    .map(([kind, { heading }]) => ({ kind, heading, tasks: oldestFirst.filter((item) => item.kind === kind) }))
    .filter(({ tasks }) => tasks.length > 0)
  return (
    <>
      {groups.map(({ kind, heading, tasks }) => (
        <section class="stack tight">
          <h2 class="label">{heading}</h2>
          <ul class="card tasks">
            {tasks.map((item) => (
              <Task item={item} />
            ))}
          </ul>
          <div class="row">
            {slices
              .filter((slice) => slice.kind === kind && slice.cursor)
              .map(({ stream, cursor }) => (
                <LinkButton href={withQuery(HOME, { stream, kind, cursor })} label={`More in ${stream}`} />
              ))}
          </div>
        </section>
      ))}
    </>
  )
}

function Filters({ filter }: Props) {
  const streams = useViewer().tenant.streams.map((name) => [name, titled(name)] as const)
  const kinds = Object.entries(KINDS).map(([kind, { heading }]) => [kind, heading] as const)
  return (
    <form class="filters compact" action={HOME}>
      <Select label="Stream" name="stream" values={filter} options={[['', 'All streams'], ...streams]} />
      <Select label="Kind" name="kind" values={filter} options={[['', 'Everything'], ...kinds]} />
      <Submit>Filter</Submit>
    </form>
  )
}

const hasMore = (slices: readonly Slice[]): boolean => slices.some(({ cursor }) => cursor)

function Inbox(props: Props) {
  const { slices, items, filter } = props
  const isFiltered = Boolean(filter.stream || filter.kind)
  const waiting = `${hasMore(slices) ? 'More than ' : ''}${counted(items.length, 'thing')} waiting`
  const whose = isFiltered ? 'here' : 'for you'
  return (
    <>
      <Heading title="Inbox" actions={(items.length > 0 || isFiltered) && <Filters {...props} />}>
        <span data-summary role="status">
          {items.length > 0 ? waiting : 'Nothing is waiting'} {whose}
        </span>
      </Heading>
      <Live list>
        <Tasks {...props} />
        {items.length === 0 && (
          <div class="card">
            <Empty title="All clear" action={isFiltered ? { href: HOME, label: 'Show everything' } : undefined}>
              Approvals, escalations, unknown outcomes and lessons to review appear here as they arrive.
            </Empty>
          </div>
        )}
        <section class="stack tight" data-arrivals hidden>
          <h2 class="label">Just arrived</h2>
          <ul class="card tasks" />
        </section>
      </Live>
    </>
  )
}

export const inbox = new Hono<ConsoleEnv>().get('/', async (c) => {
  const filter = c.req.query()
  const slices = await loadInbox(c, filter)
  const items = slices.flatMap((slice) => slice.items)
  const title = items.length > 0 ? `(${items.length}${hasMore(slices) ? '+' : ''}) Inbox` : 'Inbox'
  return page(c, title, <Inbox slices={slices} items={items} filter={filter} />)
})
