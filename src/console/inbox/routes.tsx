import { Hono } from 'hono'
import type { InboxItem } from '../../api/runs'
import { listInbox } from '../../service/operations/inbox'
import { type ConsoleEnv, each, take } from '../context'
import { page } from '../respond'
import { Callout, Empty, Heading } from '../ui/parts'
import { counted } from '../ui/words'
import { KINDS, Task } from './task'

const MOST_SHOWN = 200

function Tasks({ items }: { items: readonly InboxItem[] }) {
  const oldestFirst = items.toSorted((a, b) => a.since.localeCompare(b.since))
  const groups = Object.entries(KINDS)
    .map(([kind, { heading }]) => ({ heading, tasks: oldestFirst.filter((item) => item.kind === kind) }))
    .filter(({ tasks }) => tasks.length > 0)
  return (
    <>
      {groups.map(({ heading, tasks }) => (
        <section class="stack tight">
          <h2 class="label">
            {heading} · {tasks.length}
          </h2>
          <ul class="card tasks">
            {tasks.map((item) => (
              <Task item={item} />
            ))}
          </ul>
        </section>
      ))}
    </>
  )
}

function Inbox({ items, more }: { items: readonly InboxItem[]; more: boolean }) {
  const waiting = `${more ? 'More than ' : ''}${counted(items.length, 'thing')} waiting for you`
  return (
    <>
      <Heading title="Inbox">
        <span data-summary role="status">
          {items.length > 0 ? waiting : 'Nothing is waiting for you'}
        </span>
      </Heading>
      <div data-stale hidden role="alert">
        <Callout tone="warn" title="This list may be out of date">
          The guard cannot be reached. Trying again.
        </Callout>
      </div>
      <div data-live class="stack wide">
        <Tasks items={items} />
        {more && <p class="muted">The rest appear as you deal with these.</p>}
        {items.length === 0 && (
          <div class="card">
            <Empty title="All clear">
              Approvals, escalations, unknown outcomes and lessons to review appear here as they arrive.
            </Empty>
          </div>
        )}
      </div>
    </>
  )
}

export const inbox = new Hono<ConsoleEnv>().get('/', async (c) => {
  const waiting = await take(each(c, listInbox), MOST_SHOWN)
  const { length } = waiting.items
  return page(c, length > 0 ? `(${length}) Inbox` : 'Inbox', <Inbox {...waiting} />)
})
