import { canonical } from '../base/hash'
import type { PolicyDocument, StreamDocument } from './format'

/**
 * The `once` keys and cross-run budgets that `next` adds or changes. A run keeps the policy it opened with, so runs
 * that are open would go around these. Only `used` streams can have any: those that have been active before.
 */
export function unhonouredLimits(
  active: PolicyDocument | undefined,
  next: PolicyDocument,
  used: readonly string[],
): string[] {
  const streams = new Map(Object.entries(active?.streams ?? {}))
  return Object.entries(next.streams)
    .filter(([name]) => used.includes(name))
    .flatMap(([name, stream]) => {
      const before = sharedLimits(streams.get(name))
      return [...sharedLimits(stream)]
        .filter(([limit, terms]) => before.get(limit) !== terms)
        .map(([limit]) => `${limit} in ${name}`)
    })
}

function sharedLimits({ contracts = {}, budgets = [] }: Partial<StreamDocument> = {}): Map<string, string> {
  const limits = new Map<string, string>()
  for (const [action, { once, resource }] of Object.entries(contracts)) {
    // A key can be written in terms of the resource.
    if (once !== undefined)
      limits.set(`once on ${action}`, canonical([once, once.includes('resource') ? resource : null]))
  }
  for (const budget of budgets.filter(({ per }) => per !== 'run')) {
    const actions = `${budget.key} ${budget.sum}`.includes('resource') ? (budget.actions ?? Object.keys(contracts)) : []
    const resources = Object.fromEntries(actions.map((action) => [action, contracts[action]?.resource]))
    limits.set(`the budget ${budget.id}`, canonical([budget, resources]))
  }
  return limits
}
