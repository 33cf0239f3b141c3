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
import { isExecuted, isUnfinished } from './status'

const PROPOSED: Note = { type: 'step.proposed' }

const SUSPENDED: Admission = {
  refusals: [{ rule: 'suspended', message: 'The proposer is suspended until an admin restores it.' }],
  failures: {},
}

export function propose(context: RunContext, proposal: Proposal): Step | Problem {
  const { tx, run, stream } = context
  const { caller } = tx
  enforce(memberRefusal(context, caller))
  requireLive(context)
  const limited = countCall(tx, stream, context)
  if (limited) return limited

  // Whatever else is wrong with it, a suspended agent's proposal must not pause the run, queue, or trip a monitor.
  const admission = caller.status === 'suspended' ? SUSPENDED : (tx.call.admission ?? admit(stream, caller, proposal))
  const twin = admission.refusals.length === 0 && waitingTwin(context, caller.id, proposal)
  if (twin) return twin

  takeRoom(context, 'step', [proposal.args, proposal.justification ?? ''])
  const step = newStep(context, proposal, caller, tx.call.caller?.key ?? null)
  if (admission.refusals.length > 0) {
    consultMonitors(context, caller.id)
    const denied = refuseAdmission(context, step, admission)
    countDenial(context, denied)
    return denied
  }
  if (!run.proposers.includes(caller.id)) run.proposers = [...run.proposers, caller.id]
  if (proposal.rejoin) context.tables.twins.put(twinKey(caller.id, step), step.id)
  if (run.status === 'paused') return enqueue(context, step)
  const claimant = context.contractOf(step).executor === 'self' ? caller.id : undefined
  return decideProposal(context, step, { ...PROPOSED, admitted: admission.failures, claimant })
}

function refuseAdmission(context: RunContext, step: Step, { refusals, escalates }: Admission): Step {
  const denied = recordStep(context, { ...step, status: 'denied', reasons: refusals }, PROPOSED)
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

/** A retry must not put a second request before the approver nor, with `rejoin`, make a second call. */
function waitingTwin(context: RunContext, proposer: string, proposal: Proposal): Step | undefined {
  const { rejoin, action } = proposal
  if (!rejoin && context.run.pending === 0 && !context.stream.contract(action)?.verifier?.before) return undefined
  const id = context.tables.twins.get(twinKey(proposer, proposal))
  const twin = id === undefined ? undefined : context.step(id)
  // A step that its proposer performs is never handed out twice.
  const rejoined = rejoin && isUnfinished(twin?.status) && twin?.claimant !== proposer
  return twin && (rejoined || isWaiting(twin)) ? twin : undefined
}
