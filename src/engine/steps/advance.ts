import { SECOND } from '../../base/duration'
import { LIMITS } from '../../base/limits'
import type { Before, Contract } from '../../policy/contract'
import type { Failure, Reason } from '../../policy/rule'
import { GUARD } from '../../receipts/format'
import type { Admission } from '../admit'
import type { RunContext } from '../context'
import { notify } from '../notify'
import type { Step } from '../state/model'
import { stillAgrees, stillApproves } from './consent'
import { released, withHolds } from './holds'
import { judge } from './judge'
import { awaitingVerifier, type Note, recordStep } from './record'

export interface Advanced {
  readonly step: Step
  /** Denied by a rule that no grant would have satisfied. */
  readonly refused: boolean
}

export interface AdvanceOptions extends Note {
  readonly admitted?: Admission['failures']
  /** Who performs the step at once if it is allowed. */
  readonly claimant?: string | undefined
}

/** Judges a step that has not run, and moves it as far as it may go: denied, verifying, pending, allowed or running. */
export function advance(context: RunContext, contract: Contract, waiting: Step, options: AdvanceOptions): Advanced {
  const { step, failures, demands } = judge(context, contract, waiting, options.admitted)
  const { approvers, verifier } = contract
  const { now } = context.tx
  const reasons = failures.map(({ rule, message }): Reason => ({ rule, message }))
  const fails = (...kinds: Failure<Before>['else'][]): boolean =>
    failures.some((failure) => kinds.includes(failure.else))
  const stop = (change: Partial<Step>): Step =>
    recordStep(context, { ...released(context, step), grant: undefined, reasons, ...change }, stopped(options))

  if (fails('deny', 'error', 'grant') || (fails('ask') && !approvers)) {
    const denied = stop({ status: 'denied', expiresAt: undefined })
    const refused = fails('deny', 'error') || !fails('grant')
    if (!refused) notify(context, 'grant.needed', denied)
    return { step: denied, refused }
  }

  if (verifier?.before && !stillAgrees(context, contract, step))
    return { step: stop(awaitingVerifier(context, contract)), refused: false }

  let { approvals } = step
  if (approvers && fails('ask')) {
    const shown = reasons.every(({ rule }) => step.asked.includes(rule))
    approvals = shown ? approvals.filter((id) => stillApproves(context, contract, step, id)) : []
    if (approvals.length < approvers.quorum) {
      const sameRequest = shown && step.status === 'pending'
      const expiresAt = sameRequest ? step.expiresAt : now + approvers.ttl
      const pending = stop({ status: 'pending', approvals, asked: reasons.map(({ rule }) => rule), expiresAt })
      if (!sameRequest) notify(context, 'step.pending', pending)
      return { step: pending, refused: false }
    }
  }

  return {
    step: allow(context, contract, { ...withHolds(context, step, demands), approvals }, options),
    refused: false,
  }
}

/** A claim that fails its re-check is not receipted as a claim, and an approval's receipt gives what stops the step. */
function stopped({ type, fields: { rules: _, ...fields } = {}, payload }: Note): Note {
  return { type: type === 'step.claimed' ? 'step.decided' : type, fields, payload }
}

/** Leaves time to record an upstream's answer that comes at the last moment. */
const RECORDING_TIME = 5 * SECOND

/** Records a step as allowed, or as running if someone is there to perform it. The guard always is. */
export function allow(context: RunContext, contract: Contract, step: Step, options: AdvanceOptions): Step {
  const { tx, run } = context
  const { executor } = contract
  const allowed: Step = { ...step, status: 'allowed', reasons: [], expiresAt: tx.now + contract.timeout }
  const running: Step = { ...allowed, status: 'running', claimedSeq: run.head.size }
  if (executor === 'self' || 'role' in executor) {
    return recordStep(context, options.claimant ? { ...running, claimant: options.claimant } : allowed, options)
  }
  const timeout = Math.min(contract.timeout, LIMITS.upstreamSeconds * SECOND)
  tx.tables.calls.put(step.id, run.id)
  tx.executions.push({ run: run.id, step: step.id, action: step.action, args: step.args ?? {}, executor, timeout })
  // A call's timeout starts once it has a connection, and those ahead of it can each take the longest time.
  const queued =
    Math.floor((run.calling ?? 0) / LIMITS.connections) * (LIMITS.upstreamSeconds * SECOND + RECORDING_TIME)
  const expiresAt = tx.now + queued + timeout + RECORDING_TIME
  return recordStep(context, { ...running, claimant: GUARD.principal, expiresAt }, options)
}
