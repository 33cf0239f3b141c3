import { HOUR, MINUTE, SECOND } from '../base/duration'
import { Problem } from '../base/problem'
import type { Call } from './commands'
import type { RunContext } from './context'
import type { Tenant } from './directory'
import { runsToEnd } from './queries/stream'
import type { Errand } from './state/model'
import { type Changes, Draft, type State, type Table } from './state/store'
import { ERRANDS, errandKey, RunTables, StreamTables } from './state/tables'
import { isSuperseded } from './timers'
import type { Execution, Transaction } from './transaction'

// What a stream needs done when nobody is calling it. The host asks what is due, and decides those calls like any other.

const tablesOf = (state: State): StreamTables => new StreamTables(new Draft(state))

const TIMER_KINDS = ['run', 'account', 'repeat']

function take<Value>(table: Table<Value>, limit: number, wanted: (value: Value) => boolean): Value[] {
  const taken: Value[] = []
  for (const [, value] of table.scan()) if (!wanted(value) || taken.push(value) === limit) break
  return taken
}

export function dueCalls(state: State, now: number, limit: number): Call[] {
  const { timers } = tablesOf(state)
  const due = TIMER_KINDS.flatMap((kind) => take(timers.within(kind), limit, ({ at }) => at <= now))
  return due.map((timer) => ({ caller: null, command: { type: 'fire', timer } }))
}

export const dueErrands = (state: State, now: number, limit: number): Errand[] =>
  take(tablesOf(state).errands, limit, ({ at }) => at <= now)

/** Looked for apart from the rest, so that no queue of webhooks leaves an agent free in other streams. */
export function dueSuspensions(state: State, now: number): Errand[] {
  const { errands, suspending } = tablesOf(state)
  const due: Errand[] = []
  if (suspending.values().length === 0) return due
  for (const [, errand] of errands.scan()) {
    if (errand.at > now) break
    if (errand.kind === 'suspend') due.push(errand)
  }
  return due
}

export const addsErrands = ({ writes }: Changes): boolean =>
  [...writes].some(([key, value]) => value !== undefined && key.startsWith(ERRANDS))

/** When a timer or an errand next falls due, or infinity. */
export function nextDue(state: State): number {
  const { timers, errands } = tablesOf(state)
  const tables: Table<{ at: number }>[] = [errands, ...TIMER_KINDS.map((kind) => timers.within(kind))]
  return Math.min(...tables.flatMap((table) => take(table, 1, () => true)).map(({ at }) => at))
}

/** Ends some of the runs that an activation has retired. */
export const supersededCalls = (state: State, tenant: Tenant): Call[] =>
  runsToEnd({ tables: tablesOf(state) }, (run) => isSuperseded(run, tenant)).map(({ id }) => ({
    caller: null,
    command: { type: 'sweep', run: id },
  }))

/** After a restart, nothing is known of the calls that the guard had begun. */
export const interruptedCalls = (state: State): Call[] =>
  Array.from(tablesOf(state).calls.scan(), ([step, run]) => ({
    caller: null,
    command: { type: 'executed', run, step, unknown: 'The guard restarted while it was performing this.' },
  }))

/** Why a call that was allowed must not leave after all, as when a brake came while it waited for a connection. */
export function brakeOn(state: State, tenant: Tenant, { run, step }: Execution): string | undefined {
  const { status, undoes } = new RunTables(new Draft(state), run).steps.get(step) ?? {}
  if (status !== 'running') return 'The run ended first'
  if (tenant.stopped) return 'The tenant was stopped first'
  return !undoes && tablesOf(state).runs.get(run)?.status === 'paused' ? 'The run was paused first' : undefined
}

const RETRY_AFTER = [SECOND, 5 * SECOND, 30 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 6 * HOUR, 12 * HOUR]

/** A webhook is given up after its last retry. A suspension never is. */
export function finishErrand({ tables, now }: Transaction, { errand, done }: { errand: Errand; done: boolean }): null {
  if (!tables.errands.get(errandKey(errand))) return null
  tables.errands.delete(errandKey(errand))
  const wait = errand.kind === 'suspend' ? RETRY_AFTER[Math.min(errand.attempts, 2)] : RETRY_AFTER[errand.attempts]
  if (done && errand.kind === 'suspend') tables.suspending.delete(errand.principal)
  if (!done && wait !== undefined) tables.addErrand({ ...errand, at: now + wait, attempts: errand.attempts + 1 })
  return null
}

/** Receipts an erasure before the host carries it out. */
export function noteErasure(context: RunContext): { receipt: string } {
  const { tx, run } = context
  if (!tx.caller.roles.includes('admin')) throw new Problem('forbidden', 'Only an admin may erase payloads.')
  if (!context.ended)
    throw new Problem('wrong-status', `The run is ${run.status}. Halt it before erasing its payloads.`)
  return { receipt: tx.record('payloads.erased', { ended_run: run.id }, {}, 0) }
}
