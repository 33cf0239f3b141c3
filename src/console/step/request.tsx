import type { StepReview, StepView } from '../../api/steps'
import { Budget } from '../ui/budget'
import { isPlain } from '../ui/hidden'
import { Callout, Reasons, toneOf } from '../ui/parts'
import { Text, Value } from '../ui/text'
import type { LoadedStep } from './load'

export const Why = ({ step: { status, reasons } }: { step: StepView }) =>
  reasons.length > 0 ? (
    <Callout tone={toneOf(status)} title={status === 'pending' ? 'Why it asks' : `Why it is ${status}`}>
      <Reasons of={reasons} />
    </Callout>
  ) : null

function Consequence({ effect, rollback }: Partial<StepReview>) {
  if (effect === 'read') return <p>This only reads, and changes nothing.</p>
  if (!rollback) return <p>This cannot be undone.</p>
  if ('plan' in rollback) {
    return (
      <p>
        This can be undone by hand: <Text value={rollback.plan} />
      </p>
    )
  }
  return (
    <p>
      A supervisor can undo this within {rollback.within}, with <code>{rollback.action}</code>.
    </p>
  )
}

const isPlainValue = (value: unknown): boolean =>
  typeof value === 'string'
    ? isPlain(value)
    : Object.entries(value ?? {})
        .flat()
        .every(isPlainValue)

/** What would run, and what it would cost. */
export function Request({ step, description, effect, rollback, budgets = [] }: LoadedStep) {
  return (
    <section class="card stack">
      <Why step={step} />
      <h2 class="label">Exact arguments</h2>
      {step.args ? (
        <div class="exact">
          <Value value={step.args} />
        </div>
      ) : (
        <p class="muted">They were erased with the run, or are not for you to read.</p>
      )}
      {!isPlainValue(step.args) && (
        <p class="callout bad">These hold invisible or look-alike characters, which are marked. Read them with care.</p>
      )}
      {effect && (
        <div class="stack tight divided">
          <h2 class="label">Effect</h2>
          <div>
            {description && (
              <p>
                <Text value={description} />
              </p>
            )}
            <Consequence effect={effect} rollback={rollback} />
          </div>
          {budgets.map((budget) => (
            <Budget {...budget} />
          ))}
        </div>
      )}
    </section>
  )
}
