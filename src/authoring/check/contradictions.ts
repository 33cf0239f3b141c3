import { type Formula, holds, refutes, satisfiable } from './formula'
import { schemaFormula } from './schema-formula'
import { listed, quoted } from './suggest'
import type { ContractView, RuleView, StreamView } from './view'

/** Some args fit the contract's schema and pass all its deny rules, and its stream's, at once. */
export function checkContradictions(stream: StreamView, contract: ContractView): void {
  const { analysis, report } = stream
  const impossible = (...all: Formula[]): boolean => satisfiable({ all }, analysis.afford) === false
  const schema = schemaFormula(contract.document.args, 'args')
  if (impossible(schema)) {
    report.add('contradiction', [...contract.path, 'args'], {
      message: `No args fit the schema of ${quoted(contract.action)}.`,
      fix: 'Check the range, type and enum of each required property, and that a closed schema lists them all.',
    })
    return
  }
  // A supervisor starts a rollback without its rules.
  if (contract.undoes.length > 0) return

  let rules: (RuleView & { formula: Formula })[] = []
  for (const rule of stream.rulesOf(contract)) {
    // A constant such as `false` is a plain way to switch a contract off.
    if (rule.else !== 'deny' || rule.parsed.reads.length === 0) continue
    rules.push({ ...rule, formula: holds(rule.parsed.root) })
  }
  const clash = (some: typeof rules): boolean => impossible(schema, { all: some.map(({ formula }) => formula) })
  if (!clash(rules)) return

  rules = rules.filter(({ id, path, formula, parsed }) => {
    if (!impossible(schema, { any: [formula, refutes(parsed.root)] })) return true
    report.add('not-boolean', [...path, 'that'], {
      message: `With the types in the args of ${quoted(contract.action)}, ${quoted(id)} is never true or false, so it always denies.`,
      fix: 'Compare each field with a value of its own type.',
    })
    return false
  })
  if (!clash(rules)) return
  for (const rule of rules) {
    const others = rules.filter((other) => other !== rule)
    if (analysis.afford(others.length) && clash(others)) rules = others
  }
  const withSchema = !impossible({ all: rules.map(({ formula }) => formula) })
  const ids = `${rules.length > 1 ? 'the rules' : 'the rule'} ${listed(rules.map(({ id }) => id))}`
  report.add('contradiction', [...(rules.at(-1) ?? contract).path, 'that'], {
    message: `No proposal of ${quoted(contract.action)} can pass ${ids}${withSchema ? ' and fit the args schema' : ''}.`,
    fix: 'Correct the comparison that points the wrong way, or use `else: ask` where a person may overrule it.',
  })
}
