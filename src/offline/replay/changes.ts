import type { UnsignedReceipt } from '../../api/receipts'
import type { StepView, Verdict } from '../../api/steps'
import type { Reply } from '../../engine/decide'
import type { Reason } from '../../policy/rule'
import type { RecordedCall } from './recording'
import type { Replayed } from './rerun'

export interface Outcome {
  readonly verdict?: Verdict | undefined
  /** A step's or a run's status, a receipt's type where it gives neither, or `refused` for a call that failed. */
  readonly status: string
  readonly rules: readonly string[]
}

export interface Change {
  /** The `run_seq` of the recorded receipt at which the two part. */
  readonly at: number
  /** Null where it is the run that fares differently: its opening, an event, a pause, its completion. */
  readonly step: string | null
  readonly action: string | null
  readonly recorded: Outcome
  readonly replayed: Outcome
  /** The candidate's. */
  readonly reasons: readonly Reason[]
}

function outcomeOf({ type, verdict, status = type, verified, rules = [] }: UnsignedReceipt): Outcome {
  return { verdict, status: status === 'completed' && !verified ? 'completed unverified' : status, rules }
}

/** Whether a step that was allowed starts at once depends only on who performs it. */
const isCleared = ({ status }: Outcome): boolean => status === 'allowed' || status === 'running'

const stepOf = ({ type, step }: UnsignedReceipt): string | null => (type.startsWith('step.') && step) || null

/** Where each step of a run, and the run itself, has got to. */
class Standing {
  readonly steps = new Map<string, Outcome>()
  #run = 'open'

  /** Takes the receipts of one call, and gives what they did to the run as a whole. */
  take(receipts: readonly UnsignedReceipt[]): Outcome | undefined {
    let own: Outcome | undefined
    for (const receipt of receipts) {
      const step = stepOf(receipt)
      if (step) this.steps.set(step, outcomeOf(receipt))
      else own = outcomeOf(receipt)
      if (!step && receipt.status) this.#run = receipt.status
    }
    return own
  }

  get run(): Outcome {
    return { status: this.#run, rules: [] }
  }
}

const refusalIn = (reply: Reply): Outcome | undefined =>
  'problem' in reply ? { status: 'refused', rules: [reply.problem.code] } : undefined

/** A proposal that made no step was refused, or was answered with the step that it duplicates. */
function answerIn(reply: Reply): Outcome {
  const { verdict, status = 'absent', reasons = [] } = (('value' in reply && reply.value) || {}) as Partial<StepView>
  return refusalIn(reply) ?? { verdict, status, rules: reasons.map(({ rule }) => rule) }
}

/** Lists how one run fares differently under a candidate: each step once, where it first does. */
export class ChangeList {
  readonly changes: Change[] = []
  /** The run never opened, or has ended, under the candidate. There is no more to compare. */
  over = false
  readonly #recorded = new Standing()
  readonly #replayed = new Standing()
  readonly #changedSteps = new Set<string>()

  observe({ receipts, command }: RecordedCall, { entries, reply }: Replayed): void {
    const again = entries.map(({ receipt }) => receipt)
    const recordedRun = this.#recorded.take(receipts)
    const replayedRun = this.#replayed.take(again)
    const compare = (step: string | null, action: string | null, recorded: Outcome, replayed: Outcome): void => {
      if (recorded.status === replayed.status || [recorded, replayed].every(isCleared)) return
      const given = entries.findLast(({ receipt, payload }) => stepOf(receipt) === step && payload?.value.reasons)
      const refused = 'problem' in reply ? [{ rule: reply.problem.code, message: reply.problem.detail }] : []
      const reasons = given?.payload?.value.reasons ?? refused
      this.changes.push({ at: receipts[0].run_seq ?? 0, step, action, recorded, replayed, reasons })
      if (step) this.#changedSteps.add(step)
    }

    for (const receipt of [...receipts, ...again]) {
      const step = stepOf(receipt)
      const recorded = step && !this.#changedSteps.has(step) && this.#recorded.steps.get(step)
      const action = receipt.action ?? (command.type === 'propose' ? command.action : null)
      if (recorded) compare(step, action, recorded, this.#replayed.steps.get(step) ?? answerIn(reply))
    }
    if (recordedRun || replayedRun) {
      compare(null, null, recordedRun ?? this.#recorded.run, replayedRun ?? refusalIn(reply) ?? this.#replayed.run)
    }
    this.over = again.some(({ type }) => type === 'run.ended') || (command.type === 'open' && 'problem' in reply)
  }
}
