import type { InboxItem, TaskKind } from '../../api/runs'
import type { StepView } from '../../api/steps'
import { logError } from '../../base/log'
import { parseRunId } from '../../engine/ids'
import { listInbox } from '../../service/operations/inbox'
import { call, type Form, given, type Visit } from '../context'
import { KINDS } from './task'

interface Place {
  readonly stream?: string | undefined
  readonly kind?: string | undefined
  readonly cursor?: string | undefined
}

/** Some of what waits in one place, and where the rest is. */
export interface Slice extends Place {
  readonly items: readonly InboxItem[]
}

/** Of each kind in each stream, so that no flood hides anything else. A page of one kind in one stream has more. */
const SHOWN_OF_EACH = 10
const PAGE = 50

/** A page of the API's can be short or empty before the end. */
async function read(c: Visit, { stream, kind, cursor }: Place, most: number): Promise<Slice> {
  const items: InboxItem[] = []
  do {
    const page = await call(c, listInbox, { query: { stream, kind, cursor, limit: most - items.length } })
    items.push(...page.items)
    cursor = page.cursor ?? undefined
  } while (cursor && items.length < most)
  return { stream, kind, cursor, items }
}

async function readStream(c: Visit, stream: string, kind: string | undefined): Promise<Slice[]> {
  const whole = await read(c, { stream, kind }, SHOWN_OF_EACH)
  if (kind || !whole.cursor) return [whole]
  return Promise.all(Object.keys(KINDS).map((kind) => read(c, { stream, kind }, SHOWN_OF_EACH)))
}

export async function loadInbox(c: Visit, filter: Form): Promise<Slice[]> {
  const [stream, kind, cursor] = [filter.stream, filter.kind, filter.cursor].map(given)
  if (stream) return kind ? [await read(c, { stream, kind, cursor }, PAGE)] : readStream(c, stream, kind)
  // Most inboxes are short, and take one call.
  const first = await read(c, { kind }, PAGE)
  if (!first.cursor) return [first]
  return (await Promise.all(c.var.viewer.tenant.streams.map((stream) => readStream(c, stream, kind)))).flat()
}

const ANSWERED: readonly TaskKind[] = ['approve', 'confirm']

/** One that can be answered now, from the same stream if there is one. */
export async function nextRequest(c: Visit, after: StepView): Promise<StepView | undefined> {
  const isOpen = ({ id, held_by }: InboxItem): boolean => id !== after.id && !held_by?.length
  try {
    for (const kind of ANSWERED) {
      for (const stream of [parseRunId(after.run)?.stream, undefined]) {
        const next = (await read(c, { stream, kind }, PAGE)).items.find(isOpen)
        if (next) return next.step
      }
    }
  } catch (error) {
    // The answer stands, and must not look as if it had failed.
    logError('console.failed', error)
  }
  return undefined
}
