import type { Field, Read } from './reads'
import type { Site } from './sites'
import { quoted } from './suggest'
import type { ContractView, StreamView } from './view'

/** What reaches the agent must not carry what `redact` hides. */
export function checkRedaction(stream: StreamView, sites: readonly Site[]): void {
  const { analysis } = stream
  function hiddenIn(contract: ContractView | undefined, fields: readonly Field[]): string | undefined {
    const { redact } = contract?.document ?? {}
    if (!contract || !redact || !analysis.afford(redact.length)) return undefined
    const hidden = redact.find((path) => overlaps(fields, path.split('.')))
    return hidden && `${quoted(hidden)}, which ${quoted(contract.action)} redacts`
  }
  function hiddenInResult({ root, action = '', fields }: Read, own: ContractView | undefined): string | undefined {
    if (root === 'result') return hiddenIn(own, fields)
    const [member = 'result', ...rest] = fields
    return root === 'last()' && member === 'result' ? hiddenIn(stream.contracts.get(action), rest) : undefined
  }

  const facts = new Map<string, string>()
  for (const contract of stream.all) {
    for (const [fact, source] of Object.entries(contract.document.learn ?? {})) {
      const hidden = analysis
        .cel(source)
        ?.reads.map((read) => hiddenInResult(read, contract))
        .find(Boolean)
      if (hidden) facts.set(fact, hidden)
    }
  }
  const hiddenInFact = ({ root, fields: [name] }: Read): string | undefined =>
    root !== 'facts' ? undefined : name ? facts.get(name) : facts.values().next().value

  for (const site of sites) {
    const shown = shownAs(stream, site)
    for (const read of (shown && analysis.cel(site.source)?.reads) || []) {
      // A message reads results with their hidden paths already removed.
      const hidden = hiddenInFact(read) ?? (site.use !== 'message' && hiddenInResult(read, site.contracts[0]))
      if (!hidden) continue
      stream.report.add('redacted-in-message', site.path, {
        message: `${shown} may show ${hidden}.`,
        fix: 'Read only fields that agents may see.',
      })
    }
  }
}

/** What the agent sees of an expression, if anything. */
function shownAs(stream: StreamView, { use, place, path, contracts: [contract] }: Site): string | undefined {
  if (use === 'message') return 'The message'
  if (place === 'resource') return 'The resource'
  if (place === 'origins' || place === 'sends_to') return 'The refusal'
  if (place === 'budgets' && path.at(-1) === 'sum') return "The budget's refusal"
  const { rollback } = contract?.document ?? {}
  if (place !== 'rollback' || !rollback || !('action' in rollback)) return undefined
  const { executor = 'self' } = stream.contracts.get(rollback.action)?.document ?? {}
  return executor === 'self' ? 'The rollback, which the agent performs,' : undefined
}

/** One path lies within the other. A `redact` path applies to each item of a list, so indexes are ignored. */
function overlaps(fields: readonly Field[], redacted: readonly string[]): boolean {
  const names = fields.filter((field) => field !== null)
  const within = (path: readonly string[]): boolean =>
    path.every((key, index) => key === '*' || index >= names.length || names[index] === key)
  return within(redacted) || within(redacted.filter((key) => !/^(?:\*|\d+)$/.test(key)))
}
