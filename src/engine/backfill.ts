import { RunContext } from './context'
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
    if (endedAt !== null) scheduleRetirement(RunContext.load(tx, id))
    if (++count === RUNS_AT_ONCE) return id
  }
  return null
}

function addTasks(tx: Transaction): void {
  for (const [key, item] of tx.tables.openItems.scan()) {
    if (!item.task) continue
    const context = RunContext.load(tx, item.run)
    setOpenItem(context, key.slice(item.run.length + 1), item, item.step ? context.storedStep(item.step) : undefined)
  }
}
