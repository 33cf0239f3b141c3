import { holds, implies } from './formula'
import { schemaFormula } from './schema-formula'
import { quoted } from './suggest'
import { type Analysis, append, type ContractView, type StreamView } from './view'

interface LocatedContract {
  readonly stream: StreamView
  readonly contract: ContractView
}

const STRICTNESS = { warn: -1, confirm: -1, ask: 0, grant: 1, deny: 2 }

const nameOf = ({ stream, contract }: LocatedContract): string => `${quoted(contract.action)} in ${quoted(stream.name)}`

/** Contracts that may be one operation under two sets of rules. */
export function checkSharedOperations(analysis: Analysis): void {
  const byAction = new Map<string, LocatedContract>()
  const byEndpoint = new Map<string, LocatedContract[]>()
  for (const stream of analysis.streams) {
    for (const contract of stream.all.filter((each) => stream.intact(each))) {
      const placed = { stream, contract }
      const endpoint = endpointOf(contract)
      if (endpoint) append(byEndpoint, endpoint, placed)
      const first = byAction.get(contract.action) ?? placed
      byAction.set(contract.action, first)
      const [here, there] = [contract.document.effect, first.contract.document.effect]
      if (here === there) continue
      analysis.report.add('effect-mismatch', [...contract.path, 'effect'], {
        message: `${quoted(contract.action)} has the effect ${quoted(here)} here, but ${quoted(there)} in ${quoted(first.stream.name)}.`,
        fix: 'Give both the same effect, or different names if they are different operations.',
      })
    }
  }
  for (const group of byEndpoint.values()) for (const weak of group) reportWeaker(analysis, weak, group)
}

function reportWeaker(analysis: Analysis, weak: LocatedContract, group: readonly LocatedContract[]): void {
  if (weak.contract.actors.length === 0) return
  for (const strong of group) {
    if (strong === weak) continue
    if (!analysis.afford(10)) return
    const guard = missingGuard(weak, strong)
    if (!guard) continue
    analysis.report.add('weaker-twin', [...weak.contract.path, 'executor'], {
      message: `${nameOf(weak)} reaches the same endpoint as ${nameOf(strong)}, without its ${guard}.`,
      fix: 'Give both the same rules, or narrow the args of this one so that it cannot do what the other does.',
      example: [
        `Propose ${nameOf(strong)}, and meet its ${guard}.`,
        `Propose ${nameOf(weak)} with the same args instead.`,
      ],
    })
    return
  }
}

function endpointOf({ action, document: { executor } }: ContractView): string | undefined {
  if (typeof executor !== 'object' || 'role' in executor) return undefined
  const [url, operation] =
    'http' in executor
      ? [executor.http.url, executor.http.method ?? 'POST']
      : [executor.mcp.url, `tool ${executor.mcp.tool ?? action}`]
  const { origin, pathname, search } = new URL(url)
  return `${operation} ${origin}${pathname.replace(/\/$/, '')}${search}`
}

/** Something that stops a step of `strong`, and nothing like it stops one of `weak`. */
function missingGuard(weak: LocatedContract, strong: LocatedContract): string | undefined {
  const [ours, theirs] = [weak.contract.document, strong.contract.document]
  const asks = ours.ask || weak.contract.contained
  if (!asks && (theirs.ask || strong.contract.contained)) return 'approval'
  if (theirs.once && !ours.once) return '`once` key'
  if (theirs.verifier && !ours.verifier) return 'verifier'
  if (theirs.args !== undefined && ours.args === undefined) return 'args schema'

  const { afford } = weak.stream.analysis
  const rules = weak.stream.rulesOf(weak.contract)
  for (const rule of strong.stream.rulesOf(strong.contract)) {
    if (!afford(20 + rules.length)) return undefined
    const asStrict = rules.filter((own) => STRICTNESS[own.else] >= STRICTNESS[rule.else])
    if ((asks && rule.else === 'ask') || asStrict.some(({ that }) => that === rule.that)) continue
    const premise = { all: [schemaFormula(ours.args, 'args'), ...asStrict.map(({ parsed }) => holds(parsed.root))] }
    if (!implies(premise, rule.parsed.root, afford)) return `rule ${quoted(rule.id)}`
  }
  const sums = weak.stream.budgetsOf(weak.contract)?.map(({ sum }) => sum)
  const summed = new Set(sums)
  const budget = sums && strong.stream.budgetsOf(strong.contract)?.find(({ sum }) => !summed.has(sum))
  return budget && `budget ${quoted(budget.id)}`
}
