import type { BudgetUse } from '../../api/steps'
import { add, exceeds, subtract } from '../../base/decimal'
import { Bar } from './parts'
import { grouped } from './words'

const NEARLY_SPENT = 0.8

/** With `amount`, what would be left after one more step. */
export function Budget({ id, max, used, partial, amount }: BudgetUse & { amount?: string }) {
  const total = add(used, amount ?? '0')
  const over = exceeds(total, max)
  const tone = over ? 'bad' : Number(total) >= NEARLY_SPENT * Number(max) ? 'warn' : 'info'
  const shares = [
    { value: Number(used), tone: amount ? 'plain' : tone },
    { value: Number(amount ?? 0), tone },
  ] as const
  return (
    <div class="measure">
      <div class="row spread">
        <code>{id}</code>
        <span>
          <b>{over ? `${grouped(subtract(total, max))} over` : `${grouped(subtract(max, total))} left`}</b>
          <span class="muted">
            {over ? ' the limit' : ''} of {grouped(max)}
            {partial && ', among the keys that were read'}
            {amount && ` after this ${grouped(amount)}`}
          </span>
        </span>
      </div>
      <Bar whole={Math.max(Number(max), Number(total))} shares={shares} />
    </div>
  )
}
