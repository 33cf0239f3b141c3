import { HOUR, MINUTE, SECOND } from '../base/duration'
import { Problem } from '../base/problem'
import type { Call } from './commands'
import type { RunContext } from './context'
import type { Missing } from './decide'
import { type Directory, isRevoked, NOT_LOADED, type Tenant } from './directory'
import { runsToEnd } from './queries/stream'
import { untagRun } from './runs/tags'
import { finishPost, type Posted } from './slack/posts'
import type { OutboxJob } from './state/model'
import { type Changes, Draft, type State, type Table } from './state/store'
import { addJob, jobKey, OUTBOX, runPrefix, runTables, type StreamTables, streamTables, TIMERS } from './state/tables'
import { isSuperseded } from './timers'
import type { Transaction } from './transaction'
import type { Execution } from './upstream'
import { afterRestart, type Outcome, type Postponement } from './upstream'

// What a stream needs done when nobody is calling it. The host asks what is due, and decides those calls like any other.

const tablesOf = (state: State): StreamTables => streamTables(new Draft(state))

/** Those that `fire` handles. Retiring a run takes the archive too. */
const TIMER_KINDS = ['run', 'account', 'repeat', 'conversation', 'call']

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

export const dueJobs = (state: State, now: number, limit: number): OutboxJob[] =>
  take(tablesOf(state).outbox, limit, ({ at }) => at <= now)

/** Looked for apart from the rest, so that no queue of webhooks leaves an agent free in other streams. */
export function dueSuspensions(state: State, now: number): OutboxJob[] {
  const { outbox, suspending } = tablesOf(state)
  const due: OutboxJob[] = []
  if (suspending.values().length === 0) return due
  for (const [, job] of outbox.scan()) {
    if (job.at > now) break
    if (job.kind === 'suspend') due.push(job)
  }
  return due
}

export const addsJobs = ({ writes }: Changes): boolean =>
  [...writes].some(([key, value]) => value !== undefined && key.startsWith(OUTBOX))

/** When the first of the timers and later jobs that a decision added falls due. A job that is due now starts at once. */
export function firstDueIn({ writes }: Changes, now: number): number {
  let first = Infinity
  for (const [key, row] of writes) {
    const { at = Infinity } = (row ?? {}) as { at?: number }
    if (key.startsWith(TIMERS) || (key.startsWith(OUTBOX) && at > now)) first = Math.min(first, at)
  }
  return first
}

export const proposerOf = (state: State, run: string, step: string): string | undefined =>
  runTables(new Draft(state), runPrefix(run)).steps.get(step)?.proposer.id

/** When a timer or a job next falls due, or infinity. */
export function nextDue(state: State): number {
  const { timers, outbox } = tablesOf(state)
  const tables: Table<{ at: number }>[] = [outbox, ...[...TIMER_KINDS, 'retire'].map((kind) => timers.within(kind))]
  return Math.min(...tables.flatMap((table) => take(table, 1, () => true)).map(({ at }) => at))
}

/** Ends some of the runs that an activation has retired. */
export const supersededCalls = (state: State, tenant: Tenant): Call[] =>
  runsToEnd({ tables: tablesOf(state) }, (run) => isSuperseded(run, tenant)).map(({ id }) => ({
    caller: null,
    command: { type: 'sweep', run: id },
  }))

/** The guard's own call that records an attempt. */
export const attemptCall = (run: string, step: string, next: Outcome | Postponement): Call => ({
  caller: null,
  command: 'at' in next ? { type: 'postpone', run, step, ...next } : { type: 'executed', run, step, ...next },
})

/** After a restart, nothing is known of the attempts that were in flight. */
export const interruptedCalls = (state: State, now: number): Call[] =>
  Array.from(tablesOf(state).calls.scan()).flatMap(([step, call]) =>
    call.waitsUntil === undefined ? [attemptCall(call.run, step, afterRestart(call, now))] : [],
  )

/** Why a call that was allowed must not leave after all, as when a brake came while it waited. A poll starts nothing. */
export function brakeOn(
  state: State,
  directory: Directory,
  execution: Execution,
): { brake: string | undefined } | Missing {
  const { runs, suspending } = tablesOf(state)
  const step = runTables(new Draft(state), runPrefix(execution.run)).steps.get(execution.step)
  if (step?.status !== 'running') return { brake: 'The run ended first' }
  if (execution.progress?.poll) return { brake: undefined }
  if (directory.tenant.stopped) return { brake: 'The tenant was stopped first' }
  const { id } = step.proposer
  const proposer = directory.principal(id)
  if (proposer === NOT_LOADED) return { missing: [{ kind: 'principal', id }] }
  if (proposer?.status !== 'active' || suspending.get(id) || isRevoked(proposer, step.proposerKey))
    return { brake: 'Its proposer was suspended or revoked first' }
  return {
    brake: !step.undoes && runs.get(execution.run)?.status === 'paused' ? 'The run was paused first' : undefined,
  }
}

const RETRY_AFTER = [SECOND, 5 * SECOND, 30 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 6 * HOUR, 12 * HOUR]

/** A webhook or a post is given up after its last retry. A suspension never is. */
export function finishJob(
  tx: Transaction,
  { job, done, posted }: { job: OutboxJob; done: boolean; posted?: Posted | undefined },
): null {
  const { tables, now } = tx
  if (!tables.outbox.get(jobKey(job))) return null
  tables.outbox.delete(jobKey(job))
  const wait = job.kind === 'suspend' ? RETRY_AFTER[Math.min(job.attempts, 2)] : RETRY_AFTER[job.attempts]
  if (done && job.kind === 'suspend') tables.suspending.delete(job.principal)
  if (!done && wait !== undefined) addJob(tables, { ...job, at: now + wait, attempts: job.attempts + 1 })
  else if (job.kind === 'slack') finishPost(tx, job.step, posted)
  return null
}

/** Receipts an erasure before the host carries it out. */
export function noteErasure(context: RunContext): { receipt: string } {
  const { tx, run } = context
  if (!tx.caller.roles.includes('admin')) throw new Problem('forbidden', 'Only an admin may erase payloads.')
  if (!context.ended)
    throw new Problem('wrong-status', `The run is ${run.status}. Halt it before erasing its payloads.`)
  untagRun(tx.tables, run.id)
  return { receipt: tx.record('payloads.erased', { ended_run: run.id }, {}, 0) }
}
