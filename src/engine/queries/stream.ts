import type { Page } from '../../api/common'
import type { LessonView, RunFilter, RunSummary } from '../../api/runs'
import type { BudgetUse } from '../../api/steps'
import { decimal, exceeds } from '../../base/decimal'
import { parseDuration } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import { isMember, isOverseer } from '../access'
import { RunContext } from '../context'
import { idPrefixAt } from '../ids'
import { accountPrefix, budgetPrefix, readAccount } from '../ledger'
import { taggedRuns } from '../runs/tags'
import type { Run } from '../state/model'
import type { Row } from '../state/store'
import type { Transaction } from '../transaction'
import { summariseRun } from '../views'
import { type Paging, pageOf } from './paging'

/** The runs that the caller is a member or an overseer of, newest first. */
export function listRuns(tx: Transaction, query: Paging & RunFilter): Page<RunSummary> {
  const { limit, status, tag, member, id: part = '', since, until } = query
  // Ids sort by time, so a period is a range of keys.
  const [after] = [query.after ?? [], until ? idPrefixAt(Date.parse(until)) : []].flat().sort()
  const first = since ? idPrefixAt(Date.parse(since)) : ''
  function* tagged(wanted: string): Iterable<Row<Run>> {
    for (const id of taggedRuns(tx, wanted, after)) yield [id, RunContext.load(tx, id).run]
  }
  function* inPeriod(): Iterable<Row<Run>> {
    for (const row of tag === undefined ? tx.tables.runs.scan({ after, reverse: true }) : tagged(tag)) {
      if (row[0] < first) return
      yield row
    }
  }
  return pageOf(inPeriod(), limit, (run) => {
    if ((status && run.status !== status) || (member && !run.members.includes(member)) || !run.id.includes(part))
      return undefined
    const context = RunContext.load(tx, run.id)
    return isMember(context, tx.caller) || isOverseer(context, tx.caller) ? summariseRun(context) : undefined
  })
}

// The routes of the queries below check who is asking.

export function listLessons(tx: Transaction, { after, limit }: Paging): Page<LessonView> {
  const { stream } = tx.world.log
  return pageOf(tx.tables.lessons.scan({ after }), limit, ({ run, lesson, status, reviewer, receipt, lost }) =>
    lost ? undefined : { id: run, run, stream, lesson, status, reviewed_by: reviewer, receipt },
  )
}

/** Every run that has not ended has a timer, so this reads no ended run. */
function* liveRuns({ tables }: Pick<Transaction, 'tables'>): Iterable<Run> {
  for (const [, { id }] of tables.timers.within('run').scan()) {
    const run = tables.runs.get(id)
    if (run?.endedAt === null) yield run
  }
}

/** Nothing bounds how many runs are open, and one transaction must stay within a request's time and memory. */
export const ENDED_AT_ONCE = 100

export function runsToEnd(tx: Pick<Transaction, 'tables'>, wanted: (run: Run) => boolean): Run[] {
  const runs: Run[] = []
  for (const run of liveRuns(tx)) if (wanted(run) && runs.push(run) === ENDED_AT_ONCE) break
  return runs
}

export interface Activity {
  open: number
  paused: number
  pending: number
  queued: number
  dropped: number
  budgets: BudgetUse[]
}

export function activity(tx: Transaction): Activity {
  const totals = { open: 0, paused: 0, pending: 0, queued: 0, dropped: 0 }
  for (const run of liveRuns(tx)) {
    totals[run.status === 'paused' ? 'paused' : 'open']++
    for (const count of ['pending', 'queued', 'dropped'] as const) totals[count] += run[count]
  }
  const shared = (tx.stream()?.document.budgets ?? []).filter(({ per }) => per !== 'run')
  const budgets = shared.map((budget) => {
    const { id, max, window } = budget
    const totals = accountTotals(tx, budgetPrefix(budget), window === undefined ? undefined : parseDuration(window))
    const used = totals.reduce((most, total) => (exceeds(total, most) ? total : most), '0')
    return { id, max: decimal(max), used, partial: totals.length === LIMITS.accountsShown || undefined }
  })
  return { ...totals, budgets }
}

/** The uses taken of each grant, in this log. */
export const grantUses = (tx: Transaction, { grants }: { grants: readonly string[] }): number[] =>
  grants.map((id) =>
    accountTotals(tx, accountPrefix('grant', id), undefined).reduce((sum, total) => sum + Number(total), 0),
  )

function accountTotals(tx: Transaction, prefix: string, window: number | undefined): string[] {
  const totals: string[] = []
  for (const [key] of tx.draft.scan(prefix)) {
    if (totals.push(readAccount(tx, key, window).total) === LIMITS.accountsShown) break
  }
  return totals
}
