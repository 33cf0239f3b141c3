import type { Proposal } from '../../api/steps'
import { canonical, sha256 } from '../../base/hash'
import type { Problem } from '../../base/problem'
import type { Reason } from '../../policy/rule'
import { enforce, memberRefusal, requireLive } from '../access'
import { type Admission, admit } from '../admit'
import type { RunContext } from '../context'
import { countCall } from '../rate'
import { escalate } from '../runs/escalate'
import { consultMonitors, countDenial } from '../runs/monitors'
import { takeRoom } from '../runs/room'
import type { Step } from '../state/model'
import { type AdvanceOptions, advance } from './advance'
import { type Note, newStep, recordStep } from './record'
import { isExecuted } from './status'

const PROPOSED: Note = { type: 'step.proposed' }

export function propose(context: RunContext, proposal: Proposal): Step | Problem {
  const { tx, run, stream } = context
  const { caller } = tx
  enforce(memberRefusal(context, caller))
  requireLive(context)
  const limited = countCall(tx, stream, context)
  if (limited) return limited

  const admission = tx.call.admission ?? admit(stream, caller, proposal)
  const twin = admission.refusals.length === 0 && waitingTwin(context, caller.id, proposal)
  if (twin) return twin

  takeRoom(context, 'step', [proposal.args, proposal.justification ?? ''])
  const step = newStep(context, proposal, caller, tx.call.caller?.key ?? null)
  if (admission.refusals.length > 0) {
    consultMonitors(context, caller.id)
    const denied = refuseAdmission(context, step, admission, PROPOSED)
    countDenial(context, denied)
    return denied
  }
  if (!run.proposers.includes(caller.id)) run.proposers = [...run.proposers, caller.id]
  if (run.status === 'paused') return enqueue(context, step)
  const claimant = context.contractOf(step).executor === 'self' ? caller.id : undefined
  return decideProposal(context, step, { ...PROPOSED, admitted: admission.failures, claimant })
}

export function refuseAdmission(context: RunContext, step: Step, { refusals, escalates }: Admission, note: Note): Step {
  const denied = recordStep(context, { ...step, status: 'denied', reasons: refusals }, note)
  if (escalates) escalate(context, refusals[0] as Reason, denied)
  return denied
}

/** The first verdict on a proposal, whether it has just arrived or has waited in the queue. */
export function decideProposal(context: RunContext, proposed: Step, options: AdvanceOptions): Step {
  consultMonitors(context, proposed.proposer.id)
  const { step, refused } = advance(context, context.contractOf(proposed), proposed, options)
  rememberIfWaiting(context, step)
  if (refused) countDenial(context, step)
  return step
}

function enqueue(context: RunContext, step: Step): Step {
  const { run, stream } = context
  if (run.queued < stream.queue) {
    const reasons = [
      { rule: 'queue', message: 'The run is paused. This will be decided when a supervisor resumes it.' },
    ]
    return recordStep(context, { ...step, reasons }, PROPOSED)
  }
  run.dropped++
  const reasons = [
    { rule: 'queue', message: `The run is paused and already holds ${stream.queue} proposals. Wait for it to resume.` },
  ]
  return recordStep(context, { ...step, status: 'denied', reasons }, PROPOSED)
}

const isWaiting = (step: Step): boolean =>
  step.status === 'pending' || (step.status === 'verifying' && !isExecuted(step))

const twinKey = (proposer: string, { action, args }: Pick<Step, 'action' | 'args'>): string =>
  sha256(canonical([proposer, action, args]))

export function rememberIfWaiting(context: RunContext, step: Step): void {
  if (isWaiting(step)) context.tables.twins.put(twinKey(step.proposer.id, step), step.id)
}

/** A retry must not put a second request before the approver. */
function waitingTwin(context: RunContext, proposer: string, proposal: Proposal): Step | undefined {
  if (context.run.pending === 0 && !context.stream.contract(proposal.action)?.verifier?.before) return undefined
  const id = context.tables.twins.get(twinKey(proposer, proposal))
  const twin = id === undefined ? undefined : context.step(id)
  return twin && isWaiting(twin) ? twin : undefined
}
