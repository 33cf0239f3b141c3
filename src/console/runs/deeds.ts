import type { Receipt } from '../../api/receipts'
import type { RUN_RECEIPT_TYPES } from '../../receipts/format'
import { shortRun, span } from '../ui/words'

const remembering = ({ remembered }: Receipt): string => (remembered ? ', with its values for the rest of the run' : '')

const ENDINGS: Readonly<Record<string, string>> = { expired: 'found the run expired', halted: 'halted the run' }

const DEEDS: Readonly<Partial<Record<(typeof RUN_RECEIPT_TYPES)[number], (receipt: Receipt) => string>>> = {
  'run.opened': ({ parent }) => (parent ? `opened the run, as a child of ${shortRun(parent)}` : 'opened the run'),
  'run.paused': () => 'paused the run',
  'run.escalated': () => 'caused an escalation, which paused the run',
  'run.resumed': () => 'resumed the run',
  'run.ended': ({ status = '' }) => ENDINGS[status] ?? `ended the run as ${status}`,
  'child.opened': ({ subject = '' }) => `noted the child run ${shortRun(subject)}`,
  'flow.inherited': ({ subject = '' }) => `counted what run ${shortRun(subject)} had read as read here`,
  'event.noted': ({ event }) => (event === 'user_message' ? 'passed on a message' : `noted a ${event}`),
  'event.refused': ({ event }) => `sent a ${event}, which was refused`,
  'completion.refused': () => 'asked to finish, and was refused',
  'rate.exceeded': () => 'went over the rate limit',
  'monitor.tripped': ({ decision, subject }) =>
    decision === 'suspend' ? `tripped a monitor, which suspended ${subject}` : `tripped a monitor, set to ${decision}`,
  'step.proposed': ({ replaces, verdict }) =>
    `${replaces ? 'wrote and approved this edit' : 'proposed it'} (verdict ${verdict})`,
  'step.decided': ({ verdict }) => `had it checked again (verdict ${verdict})`,
  'step.approved': (receipt) => `approved it after ${span(receipt.waited_ms ?? 0)}${remembering(receipt)}`,
  'step.rejected': () => 'rejected it',
  'step.confirmed': (receipt) => `passed on the user’s confirmation${remembering(receipt)}`,
  'step.declined': () => 'passed on that the user declined',
  'step.verification': ({ decision }) => `answered as its verifier (${decision})`,
  'step.claimed': () => 'took it on',
  'step.result': ({ status }) => `reported back (${status})`,
  'step.cancelled': ({ decision }) => (decision === 'edit' ? 'replaced it with an edit' : 'cancelled it'),
  'step.timed_out': () => 'saw its time run out',
  'step.abandoned': () => 'ended the run before it finished',
  'step.late_result': () => 'reported back too late',
  'step.resolved': ({ decision, status }) =>
    decision === 'release' ? `released what it held, leaving it ${status}` : `settled it as ${decision}`,
  'step.rollback': () => 'ordered the rollback',
  'call.postponed': ({ decision }) =>
    decision === 'poll'
      ? 'began to ask the upstream, which took the work on, how it stands'
      : 'put off the call, to try it again',
  'lesson.accepted': () => 'accepted the run’s lesson',
  'lesson.rejected': () => 'rejected the run’s lesson',
  'lesson.withdrawn': () => 'withdrew the run’s lesson',
  'payloads.erased': () => 'erased the run’s arguments, results and comments',
}

/** Completes a sentence that starts with who did it. */
export const deedOf = (receipt: Receipt): string => DEEDS[receipt.type as keyof typeof DEEDS]?.(receipt) ?? receipt.type
