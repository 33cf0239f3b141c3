import { LIMITS } from '../../base/limits'
import type { BudgetDocument } from '../../policy/format'
import { conditionsIn, holds } from './formula'
import { spelled, textOf } from './reads'
import { quoted } from './suggest'
import type { Analysis, ContractView, StreamView } from './view'

/** A person is asked above some amount, and nothing adds up the steps below it. */
export function checkThresholds(stream: StreamView, contract: ContractView): void {
  const { action, document, contained } = contract
  if (document.effect === 'read' || document.ask || contained) return
  const rules = stream.rulesOf(contract)
  const budgets = stream.budgetsOf(contract)
  const counted = rules.some(({ parsed }) =>
    parsed.calls.some(({ name, args }) => name === 'count' && textOf(args[0]) === action),
  )
  if (!budgets || counted || budgets.some(({ sum }) => sum === undefined)) return
  const summed = new Set(budgets.flatMap(({ sum = '' }) => stream.analysis.cel(sum)?.reads.map(spelled) ?? []))

  for (const rule of rules) {
    if (rule.else !== 'ask' && rule.else !== 'grant') continue
    for (const { term, domain } of conditionsIn(holds(rule.parsed.root))) {
      if (!term.startsWith('args') || summed.has(term) || !domain.max || domain.max.at <= 0) continue
      const { at, open } = domain.max
      const part = open ? (at > 1 ? at - 1 : at / 2) : at
      const person = rule.else === 'ask' ? 'approval' : 'grant'
      stream.report.add('splittable-threshold', rule.path, {
        message: `${quoted(rule.id)} limits ${quoted(term)} in one step, but no budget limits its total over many.`,
        fix: `Add a budget: {id: total, actions: [${action}], sum: ${term}, max: ${at}, per: stream, window: 24h, else: ${rule.else}}.`,
        example: [
          `Propose ${quoted(action)} with ${term} = ${part}: the rule holds.`,
          `Propose it again with ${term} = ${part}${document.once ? ' and another `once` key' : ''}: the rule holds.`,
          `After ten such steps the total is ${part * 10}, with no ${person}.`,
        ],
      })
    }
  }
}

/** A budget that starts afresh with each run, with none behind it that outlasts the run. */
export function checkRunBudgets(stream: StreamView): void {
  for (const [index, budget] of (stream.document.budgets ?? []).entries()) {
    if (budget.per !== 'run' || budget.max === 0) continue
    const contracts = budget.actions ? stream.named(budget.actions) : stream.all
    if (!stream.analysis.afford(contracts.length)) return
    const backs = ({ per, sum }: BudgetDocument): boolean =>
      per !== 'run' && (sum !== undefined || budget.sum === undefined)
    const exposed = contracts.find((contract) => {
      const matters = budget.sum !== undefined || contract.document.effect !== 'read'
      return matters && stream.budgetsOf(contract)?.some(backs) === false
    })
    if (!exposed) continue
    const spend = `${quoted(exposed.action)} up to the ${budget.max} of ${quoted(budget.id)}`
    stream.report.add('per-run-budget', [...stream.path, 'budgets', index, 'per'], {
      message: `${quoted(budget.id)} starts again in each run, and no budget limits ${quoted(exposed.action)} across runs.`,
      fix: 'Add a budget with `per: principal` or `per: stream`, and a `window`.',
      example: [`Open a run, and use ${spend}.`, `Open another run, and use ${spend} again.`],
    })
  }
}

export function checkShards({ streams, report }: Analysis): void {
  let total = 0
  for (const { document, path } of streams) {
    total += document.partition?.shards ?? 1
    if (total <= LIMITS.logsPerTenant) continue
    report.add('too-many-shards', document.partition ? [...path, 'partition', 'shards'] : path, {
      message: `With this stream the policy has ${total} shards, and a tenant may have ${LIMITS.logsPerTenant}.`,
      fix: 'Use fewer shards or streams. A stream without `partition` counts as one.',
    })
    return
  }
}
