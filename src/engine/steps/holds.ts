import type { RunContext } from '../context'
import * as ledger from '../ledger'
import type { Hold, Step } from '../state/model'

export const holds = (step: Step, hold: Hold): boolean =>
  ledger.accountsOf(hold).some((account) => includes(step.holds ?? [], { ...hold, account }))

const includes = (list: readonly Hold[], { account, amount }: Hold): boolean =>
  list.some((other) => other.account === account && other.amount === amount)

/** Makes the step hold exactly `wanted`, or nothing. `count()` follows: a step counts while it holds. */
export function withHolds(context: RunContext, step: Step, wanted: readonly Hold[] | undefined): Step {
  for (const hold of step.holds ?? []) if (!includes(wanted ?? [], hold)) ledger.release(context.tx, hold, step.spentAt)
  for (const hold of wanted ?? []) if (!includes(step.holds ?? [], hold)) ledger.reserve(context.tx, hold)
  const change = Number(wanted !== undefined) - Number(step.holds !== undefined)
  if (change !== 0 && !context.ended) context.updateActionLog(step.action, ({ count }) => ({ count: count + change }))
  return { ...step, holds: wanted }
}

export const released = (context: RunContext, step: Step): Step => withHolds(context, step, undefined)

/** Starts the windows of what the step holds, once. */
export function spent({ tx }: RunContext, step: Step): Step {
  if (step.spentAt !== undefined) return step
  for (const hold of step.holds ?? []) ledger.spend(tx, hold)
  return { ...step, spentAt: tx.now }
}
