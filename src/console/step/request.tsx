import type { StepReview, StepView } from '../../api/steps'
import { Untraced } from '../runs/flow'
import { Budget } from '../ui/budget'
import { Changes } from '../ui/changes'
import { isPlain } from '../ui/hidden'
import { Callout, Reasons, toneOf } from '../ui/parts'
import { Text, Value } from '../ui/text'
import type { LoadedStep } from './load'
import { reasonsFor } from './reasons'

export function Why({ step }: { step: StepView }) {
  const { status, reasons, would } = step
  if (reasons.length === 0) return null
  const waived = would && ['allowed', 'running', 'verified'].includes(status)
  const title = waived
    ? 'What enforcing would have stopped it for'
    : status === 'pending'
      ? 'Why it asks'
      : `Why it is ${status}`
  return (
    <Callout tone={waived ? 'warn' : toneOf(status)} title={title}>
      <Reasons of={reasonsFor(step)} />
    </Callout>
  )
}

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

export const editorsOf = ({ step, editors = [] }: LoadedStep): string =>
  editors.join(' and ') || (step.edited_by ?? 'an approver')

/** What would run, and what it would cost. */
export function Request(loaded: LoadedStep) {
  const { step, description, effect, rollback, budgets = [], original_args } = loaded
  return (
    <section class="card stack">
      <Why step={step} />
      {original_args && step.args && (
        <div class="stack tight">
          <h2 class="label">What {editorsOf(loaded)} changed</h2>
          <Changes before={original_args} after={step.args} />
          {step.edit_comment && (
            <q>
              <Text value={step.edit_comment} />
            </q>
          )}
        </div>
      )}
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
      {step.flow && <Untraced {...loaded} flow={step.flow} />}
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
