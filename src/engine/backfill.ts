import { RunContext } from './context'
import { parseRunId } from './ids'
import { scheduleRetirement } from './runs/retire'
import { setOpenItem } from './tasks'
import type { Transaction } from './transaction'

const RUNS_AT_ONCE = 2000

/**
 * Adds the rows that release b706c5a did not keep: at first every task, and then, some runs at a time, the timers that
 * retire ended runs. Gives the run to go on after, or null at the end.
 */
export function backfill(tx: Transaction, { after }: { after: string }): string | null {
  if (!after) addTasks(tx)
  let count = 0
  for (const [id, { endedAt }] of tx.tables.runs.scan({ after: after || undefined })) {
    if (endedAt !== null && hasPolicy(tx, id)) scheduleRetirement(RunContext.load(tx, id))
    if (++count === RUNS_AT_ONCE) return id
  }
  return null
}

/** A restore of D1 can lose one. Its runs cannot be opened, and must not keep the rest from it. */
const hasPolicy = (tx: Transaction, run: string): boolean => tx.stream(parseRunId(run)?.policyVersion) !== undefined

function addTasks(tx: Transaction): void {
  for (const [key, item] of tx.tables.openItems.scan()) {
    if (!item.task || !hasPolicy(tx, item.run)) continue
    const context = RunContext.load(tx, item.run)
    setOpenItem(context, key.slice(item.run.length + 1), item, item.step ? context.storedStep(item.step) : undefined)
  }
}
