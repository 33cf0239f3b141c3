import { DAY, HOUR, roundUp } from '../../base/duration'
import type { RunContext } from '../context'
import type { Run, Timer } from '../state/model'
import { Draft, type State } from '../state/store'
import { type StreamTables, setTimer, streamTables, timerKey } from '../state/tables'
import type { Transaction } from '../transaction'
import { untagRun } from './tags'

// An object would fill with the rows of ended runs. So each is retired to the archive once its payloads have gone, and
// a call that names it brings it back for a while.

/** A run stays for as long as the idempotency key that opened it. */
export const KEPT_AT_LEAST = DAY

/** On the hour, so that one waking serves many. */
const retireAt = (tables: StreamTables, id: string, at: number): void =>
  setTimer(tables, { at: roundUp(at, HOUR), kind: 'retire', id })

export function scheduleRetirement({ tx, run, stream }: RunContext): void {
  retireAt(tx.tables, run.id, (run.endedAt ?? tx.now) + Math.max(stream.retain, KEPT_AT_LEAST))
}

/** The run's row, if nothing in its stream still needs it. */
function retirableRun({ runs, openItems, conversations }: StreamTables, id: string): Run | undefined {
  const run = runs.get(id)
  if (!run) return undefined
  const [openItem] = openItems.within(id).scan()
  const isLatest = run.conversation && conversations.get(run.conversation.key)?.latest === id
  const hasLiveParent = run.parent && runs.get(run.parent)?.endedAt === null
  return openItem || run.due !== null || isLatest || hasLiveParent ? undefined : run
}

/** Timers that have fallen due, each with the row to archive first, if its run can go. */
export function dueRetirements(state: State, now: number, limit: number): { timer: Timer; run: Run | undefined }[] {
  const tables = streamTables(new Draft(state))
  const due: Timer[] = []
  for (const [, timer] of tables.timers.within('retire').scan()) if (timer.at > now || due.push(timer) === limit) break
  return due.map((timer) => ({ timer, run: retirableRun(tables, timer.id) }))
}

/** True if the run has left. One that is still needed is looked at again a day later. */
export function retire(
  { tables, now }: Transaction,
  { timer, archived }: { timer: Timer; archived: boolean },
): boolean {
  tables.timers.delete(timerKey(timer))
  const leaves = archived && retirableRun(tables, timer.id) !== undefined
  if (leaves) {
    tables.runs.delete(timer.id)
    untagRun(tables, timer.id)
  } else if (tables.runs.get(timer.id)) retireAt(tables, timer.id, now + DAY)
  return leaves
}

export function reinstate({ tables, now }: Transaction, { row }: { row: Run }): null {
  // No lock covers these rows in the archive, and one that was tampered with must not reopen its run.
  if (tables.runs.get(row.id) || typeof row.endedAt !== 'number') return null
  tables.runs.put(row.id, row)
  retireAt(tables, row.id, now + HOUR)
  return null
}

export const isStored = (state: State, run: string): boolean => !!streamTables(new Draft(state)).runs.get(run)
