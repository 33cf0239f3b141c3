import type { Proposal } from '../../api/steps'
import type { Problem } from '../../base/problem'
import { shorten } from '../../policy/cel/expression'
import type { Reason } from '../../policy/rule'
import { enforce, isInScope, memberRefusal, requireLive } from '../access'
import { type Admission, admit } from '../admit'
import { escalate } from '../alerts'
import { type RunContext, takeRoom } from '../context'
import { countCall } from '../rate'
import { consultMonitors, countDenial } from '../runs/monitors'
import type { Step, WaitingStep } from '../state/step'
import { duplicated, noteDuplicates, oncePerCall } from '../steps/duplicates'
import { type Judgement, judge, refused, SUSPENDED } from '../steps/judge'
import { dropStep, type Note, newStep, recordStep } from '../steps/record'
import { advance, type Move } from '../steps/verdict'

const PROPOSED: Note = { type: 'step.proposed' }

export function propose(context: RunContext, proposal: Proposal): Step | Problem {
  enforce(memberRefusal(context, context.tx.caller))
  requireLive(context)
  return oncePerCall(context, proposal, () => takeProposal(context, proposal))
}

function takeProposal(context: RunContext, proposal: Proposal): Step | Problem {
  const { tx, run, stream } = context
  const { caller } = tx
  const limited = countCall(tx, stream, context)
  if (limited) return limited

  // Whatever else is wrong with it, a suspended agent's proposal must not pause the run, queue, or trip a monitor.
  const { refusals, escalates, failures }: Admission =
    caller.status === 'suspended'
      ? { refusals: [SUSPENDED], failures: {} }
      : (outOfScope(context, proposal) ?? tx.call.admission ?? admit(stream, caller, proposal))
  const earlier = refusals.length === 0 && duplicated(context, proposal)
  if (earlier) return earlier

  takeRoom(context, 'step', [proposal.args, proposal.justification ?? ''])
  const step = newStep(context, proposal, caller, tx.call.caller?.key ?? null)
  if (refusals.length > 0) return decideProposal(context, refused(step, ...refusals), PROPOSED, escalates)
  if (!run.proposers.includes(caller.id)) run.proposers = [...run.proposers, caller.id]
  if (proposal.rejoin) noteDuplicates(context, step)
  if (run.status === 'paused') return enqueue(context, step)
  const startsNow = context.contractOf(step).executor === 'self' && proposal.tool_call === undefined
  const claimant = startsNow ? caller.id : undefined
  return decideProposal(context, judge(context, step, failures), { ...PROPOSED, claimant })
}

function outOfScope({ run, stream }: RunContext, { action }: Proposal): Admission | undefined {
  if (isInScope(stream, run, action) || !stream.contract(action)) return undefined
  const message = shorten(`This run may propose only: ${run.scope?.join(', ') || 'nothing'}.`)
  return { refusals: [{ rule: 'scope', message }], failures: {} }
}

/** The first verdict on a proposal, whether it has just arrived or has waited in the queue. Monitors count only this one. */
export function decideProposal(context: RunContext, judgement: Judgement, move: Move, escalates = false): Step {
  consultMonitors(context, judgement.step.proposer.id)
  const { step, verdict } = advance(context, judgement, move)
  if (escalates) escalate(context, step.reasons[0] as Reason, step)
  if (verdict === 'deny') countDenial(context, step)
  return step
}

function enqueue(context: RunContext, step: WaitingStep): Step {
  const { run, stream } = context
  if (run.queued < stream.queue) {
    const message = 'The run is paused. This will be decided when a supervisor resumes it.'
    return recordStep(context, { ...step, reasons: [{ rule: 'queue', message }] }, PROPOSED)
  }
  run.dropped++
  const message = `The run is paused and already holds ${stream.queue} proposals. Wait for it to resume.`
  return dropStep(context, step, 'denied', { rule: 'queue', message }, PROPOSED)
}
