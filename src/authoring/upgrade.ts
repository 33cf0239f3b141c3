import { canonical } from '../base/hash'
import { parseExpression, structureOf } from '../policy/cel/syntax'
import { firstName } from '../policy/contract'
import type { PolicyDocument, StreamDocument } from '../policy/format'

/** A `once` key or a budget that outlasts a run. */
interface Limit {
  /** As a message names it. */
  readonly title: string
  readonly firstName: string
  /** All that decides which account a step goes to. */
  readonly keyedBy: string
  /** All that decides a verdict. */
  readonly terms: string
}

/**
 * The `once` keys and cross-run budgets that `next` adds or changes. A run keeps the policy it opened with, so runs
 * that are open would go around these. Only `used` streams can have any: those that have been active before.
 */
export function unhonouredLimits(
  active: PolicyDocument | undefined,
  next: PolicyDocument,
  used: readonly string[],
): string[] {
  const streams = limitsByStream(active)
  return [...limitsByStream(next)]
    .filter(([stream]) => used.includes(stream))
    .flatMap(([stream, limits]) =>
      [...limits].filter(([id, { terms }]) => streams.get(stream)?.get(id)?.terms !== terms),
    )
    .map(([, { title }]) => title)
}

/** A sentence for each `once` key and cross-run budget of `active` whose record `next` would no longer read. */
export function lostHistory(active: PolicyDocument | undefined, next: PolicyDocument): string[] {
  const streams = limitsByStream(next)
  return [...limitsByStream(active)].flatMap(([stream, limits]) =>
    [...limits].flatMap(([id, { title, firstName, keyedBy }]) => {
      const successor = streams.get(stream)?.get(id)
      if (successor?.keyedBy === keyedBy) return []
      const lost = `What was recorded for ${title} is forgotten`
      if (successor) return `${lost}, because it is keyed differently.`
      const [gone, name] = streams.has(stream) ? ['it', firstName] : ['its stream', stream]
      return `${lost}, because ${gone} is gone. If ${gone} has a new name, give that \`renamed_from: ${name}\`.`
    }),
  )
}

const limitsByStream = (policy: PolicyDocument | undefined): Map<string, Map<string, Limit>> =>
  new Map(
    Object.entries(policy?.streams ?? {}).map(([name, stream]) => [firstName(name, stream), limitsOf(name, stream)]),
  )

function limitsOf(stream: string, { contracts, budgets = [] }: StreamDocument): Map<string, Limit> {
  const limits = new Map<string, Limit>()
  const actionOf = (action: string): string => firstName(action, contracts[action] ?? {})
  // A key or an amount can be written in terms of the resource.
  const resources = (source: string | undefined, actions: readonly string[]): (string | null)[] =>
    /(?<![.\w])resource\b/.test(source ?? '') ? actions.map((action) => meaning(contracts[action]?.resource)) : []

  for (const [action, { once }] of Object.entries(contracts)) {
    if (once === undefined) continue
    const keyedBy = canonical([meaning(once), resources(once, [action])])
    const title = `once on ${action} in ${stream}`
    limits.set(`once/${actionOf(action)}`, { title, firstName: actionOf(action), keyedBy, terms: keyedBy })
  }
  for (const budget of budgets.filter(({ per }) => per !== 'run')) {
    const { id, renamed_from: _, actions, key, sum, ...settings } = budget
    const covered = (actions ?? Object.keys(contracts)).toSorted((a, b) => (actionOf(a) < actionOf(b) ? -1 : 1))
    const keyedBy = canonical([budget.per, meaning(key), [...new Set(resources(key, covered))].sort()])
    const counted = [actions ? covered.map(actionOf) : null, meaning(sum), resources(`${key} ${sum}`, covered)]
    limits.set(`budget/${firstName(id, budget)}`, {
      title: `the budget ${id} in ${stream}`,
      firstName: firstName(id, budget),
      keyedBy,
      terms: canonical([keyedBy, settings, counted]),
    })
  }
  return limits
}

const meaning = (source: string | undefined): string | null =>
  source === undefined ? null : structureOf(parseExpression(source))
