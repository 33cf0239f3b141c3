import type { ReceiptFields } from '../api/receipts'
import { isLongerThan } from '../base/json'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Stream } from '../policy/compile'
import type { Contract } from '../policy/contract'
import type { ReceiptType } from '../receipts/format'
import { flowFields } from './flow/state'
import { parseRunId } from './ids'
import type { ActionLog, OpenItem, Run } from './state/model'
import { isExecuted, type Step, withoutResult } from './state/step'
import type { Table } from './state/store'
import { runPrefix, runTables, setTimer, timerKey } from './state/tables'
import type { PayloadFields, Transaction } from './transaction'

/** One run inside a transaction, with the policy that it pinned. `run` is a copy of its row: change it, then `save`. */
export class RunContext {
  readonly tables: ReturnType<typeof runTables>
  readonly openItems: Table<OpenItem>

  constructor(
    readonly tx: Transaction,
    readonly stream: Stream,
    readonly run: Run,
  ) {
    this.tables = runTables(tx.draft, runPrefix(run.id))
    this.openItems = tx.tables.openItems.within(run.id)
  }

  static load(tx: Transaction, id: string): RunContext {
    const run = tx.tables.runs.get(id)
    const stream = run && tx.stream(parseRunId(id)?.policyVersion)
    // One agent acts for many users, and none of them may know of another's run. Scenarios have no tokens.
    const { user, key } = tx.call.caller ?? {}
    const isOthers = user !== undefined && key !== null && (run?.user?.id !== user || run.user.issuer !== key)
    if (!run || !stream || isOthers) throw new Problem('not-found', 'There is no such run.')
    return new RunContext(tx, stream, { ...run })
  }

  get ended(): boolean {
    return this.run.endedAt !== null
  }

  save(): void {
    this.tx.tables.runs.put(this.run.id, this.run)
  }

  /** Once a run has ended its chain is closed, and what follows is receipted on the log alone. */
  record(type: ReceiptType, fields: ReceiptFields = {}, payload: PayloadFields = {}): string {
    const { run, stream, tx } = this
    if (this.ended)
      return tx.record(
        type,
        { ...fields, policy: run.policy, user: run.user?.id, ended_run: run.id },
        payload,
        stream.retain,
      )
    const flow = stream.document.flow && flowFields(run.flow)
    const hash = tx.record(
      type,
      { ...fields, ...flow, policy: run.policy, user: run.user?.id },
      payload,
      stream.retain,
      run,
    )
    run.head = { size: run.head.size + 1, hash }
    if (tx.call.caller || tx.call.command.type === 'executed') {
      run.activeAt = tx.now
      if (stream.idle) this.wakeBy(tx.now + stream.idle)
    }
    return hash
  }

  /** Has the run's children follow its new status. */
  tellChildren(): void {
    const { children = [], status } = this.run
    this.tx.followUps.push(...children.map((run) => ({ type: 'followParent', run, status }) as const))
  }

  /** In the order they started, without their results. It reads every step. */
  executedSteps(): Step[] {
    const executed: Step[] = []
    for (const [, step] of this.tables.steps.scan()) if (isExecuted(step)) executed.push(withoutResult(step))
    return executed.sort((a, b) => (a.claimedSeq ?? 0) - (b.claimedSeq ?? 0))
  }

  step(id: string): Step {
    return this.withArgs(this.storedStep(id))
  }

  withArgs(step: Step): Step {
    return step.argsApart && !step.args ? { ...step, args: this.tables.args.get(step.id) } : step
  }

  /** Without args that are stored apart. */
  storedStep(id: string): Step {
    const step = this.tables.steps.get(id)
    if (step) return step
    if (this.ended) throw new Problem('run-ended', `The run is ${this.run.status}, and its steps have been erased.`)
    throw new Problem('not-found', 'There is no such step in this run.')
  }

  /** A step whose action has no contract is denied at once, so no call can move it further. */
  contractOf(step: Step): Contract {
    const contract = this.stream.contract(step.action)
    if (!contract) throw new Problem('wrong-status', `The step is ${step.status}.`)
    return contract
  }

  actionLog(called: string): ActionLog {
    const action = this.stream.contractName(called)
    return this.run.actions.find((log) => log.action === action) ?? { action, count: 0 }
  }

  updateActionLog(action: string, update: (log: ActionLog) => Partial<ActionLog>): void {
    const log = this.actionLog(action)
    this.run.actions = [...this.run.actions.filter((other) => other !== log), { ...log, ...update(log) }]
  }

  /** Only an earlier deadline moves the run's timer, so most steps write none. */
  wakeBy(at: number | undefined): void {
    if (at === undefined || (this.run.due !== null && this.run.due <= at)) return
    this.clearTimer()
    this.run.due = at
    setTimer(this.tx.tables, { at, kind: 'run', id: this.run.id })
  }

  clearTimer(): void {
    const { due, id } = this.run
    if (due !== null) this.tx.tables.timers.delete(timerKey({ at: due, kind: 'run', id }))
    this.run.due = null
  }
}

/** For the receipt of an opening, an event or a completion that only an observing stream would take. */
export const wouldDeny = (rules: string[]): ReceiptFields => (rules.length > 0 ? { would: 'deny', rules } : {})

export function countBytes({ run }: RunContext, value: unknown): void {
  run.bytes += JSON.stringify(value).length
}

/** Bounds what one step holds, so that its row always has room to be timed out, halted or resolved. */
export function requireFit(...payloads: unknown[]): void {
  if (isLongerThan(JSON.stringify(payloads), LIMITS.stepBytes))
    throw new Problem('too-large', `A step's args and result have a limit of ${LIMITS.stepBytes} bytes together.`)
}

/** Bounds a run, so that ending or completing it always fits in memory. Results are counted but never refused. */
export function takeRoom(context: RunContext, kind: 'step' | 'event', stored: unknown): void {
  const { steps, events } = context.run
  const [count, limit] = kind === 'step' ? [steps, LIMITS.stepsPerRun] : [events, LIMITS.eventsPerRun]
  if (count >= limit)
    throw new Problem('run-full', `A run has a limit of ${limit} ${kind}s. Complete it and open another.`)
  countBytes(context, stored)
  if (context.run.bytes > LIMITS.runBytes) {
    throw new Problem('run-full', `A run has a limit of ${LIMITS.runBytes} bytes of args, results, facts and messages.`)
  }
}
