import { celEnv } from '@bufbuild/cel'
import { VARIABLES } from '../../policy/cel/expression'
import { HISTORY_FUNCTIONS, policyFunctions } from '../../policy/cel/functions'
import { Meter } from '../../policy/work'
import { checkHosts } from './hosts'
import { checkAction, checkPhase } from './names'
import { type CelCall, callOf, literalOf, type Parsed, type Read, readOf, textOf } from './reads'
import type { Compiler } from './schemas'
import { SCOPES, type Site } from './sites'
import { didYouMean, listed, quoted } from './suggest'
import type { StreamView } from './view'

const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint', 'google']
const MACROS = ['has', 'all', 'exists', 'exists_one', 'filter', 'map', 'transformList', 'transformMap']

/** Every overload that a rule can call. They are listed, never run. */
const OVERLOADS = [...celEnv({ funcs: policyFunctions(() => ({ meter: new Meter() })) }).funcs]
const FUNCTIONS = [...new Set(OVERLOADS.map(({ name }) => name).filter((name) => /^[a-z]/.test(name))), ...MACROS]

/** What other languages call a function that CEL has. */
const SYNONYMS = new Map(
  Object.entries({
    len: 'size',
    length: 'size',
    lower: 'lowerAscii',
    toLowerCase: 'lowerAscii',
    toUpperCase: 'upperAscii',
    includes: 'contains',
    some: 'exists',
    any: 'exists',
    every: 'all',
  }),
)

/** The expression compiles, and everything it names exists where it stands. */
export function checkExpression(stream: StreamView, site: Site, compiler: Compiler): void {
  const parsed = stream.analysis.parse(site.source)
  if (typeof parsed === 'string') {
    const message = `${quoted(site.source)} is not CEL: ${parsed}.`
    stream.report.add('cel-syntax', site.path, { message, fix: syntaxFix(site.source) })
    return
  }
  for (const read of parsed.reads) checkVariable(stream, site, read)
  // A loop variable may be called `phase` too.
  const readsPhase = parsed.reads.some(({ root }) => root === 'phase')
  for (const call of parsed.calls) {
    if (/^[A-Za-z]/.test(call.name)) checkCall(stream, site, call)
    const [first, second] = call.args
    const pattern = call.name === 'matches' ? textOf(second) : undefined
    if (pattern !== undefined) compiler.pattern(pattern, site.path)
    if (call.name === 'count' || call.name === 'last') checkAction(stream, textOf(first), site.path)
    for (const phase of readsPhase ? phasesCompared(call) : []) checkPhase(stream, phase, site.path)
  }
  checkHosts(stream, site, parsed)
  if (site.use === 'condition' && isNeverBoolean(parsed)) {
    stream.report.add('not-boolean', site.path, {
      message: `${quoted(site.source)} gives neither true nor false, so the rule always fails.`,
      fix: 'Compare it with something. If the whole rule is in two pairs of quotes, remove one.',
    })
  }
}

function syntaxFix(source: string): string {
  const code = source.replace(/'[^']*'|"[^"]*"/g, ' ')
  if (/['"]/.test(code)) return 'Close the string. If it holds " #", quote the whole value, or YAML cuts it there.'
  if (/[‘’“”]/.test(code)) return 'Use straight quotes.'
  if (/\b(?:and|or|not)\b/i.test(code)) return 'Write `&&`, `||` and `!` for and, or and not.'
  if (/[^=!<>]=[^=]|===|!==/.test(code)) return 'Compare with `==` and `!=`.'
  if (code.includes('#')) return 'Inside an expression, a comment starts with `//`.'
  return 'Check the brackets and operators there.'
}

function checkVariable(stream: StreamView, { place, path }: Site, { root, fields: [field] }: Read): void {
  const scope: readonly string[] = SCOPES[place]
  if (root === 'last()' || TYPE_NAMES.includes(root)) return
  if (!(VARIABLES as readonly string[]).includes(root)) {
    stream.report.add('unknown-variable', path, {
      message: `${quoted(root)} is not a variable.${didYouMean(root, [...scope, 'true', 'false', 'null'])}`,
      fix: `Use ${listed(scope)}. Text needs quotes of its own inside YAML's: "'text'".`,
    })
  } else if (!scope.includes(root)) {
    const later =
      root === 'result' && place === 'require' ? " Move the rule to `ensure`, or read last('action').result." : ''
    const message = `${quoted(root)} does not exist in ${quoted(place)}.`
    stream.report.add('out-of-scope', path, { message, fix: `Use only ${listed(scope)} here.${later}` })
  } else if (root === 'facts' && typeof field === 'string' && !stream.learners.has(field)) {
    if (!stream.knowsAllFacts) return
    stream.report.add('unknown-fact', path, {
      message: `No contract of the stream learns ${quoted(field)}.${didYouMean(field, [...stream.learners.keys()])}`,
      fix: `Add ${quoted(field)} under \`learn\` in the contract whose result holds it.`,
    })
  }
}

function checkCall({ report }: StreamView, { place, path }: Site, { name, method, args }: CelCall): void {
  const scope: readonly string[] = SCOPES[place]
  if (!scope.includes('facts') && HISTORY_FUNCTIONS.includes(name)) {
    const message = `${quoted(`${name}()`)} reads a run's history, which does not exist in ${quoted(place)}.`
    report.add('out-of-scope', path, { message, fix: `Use only ${listed(scope)} here.` })
  }
  if (name === 'exact' && place !== 'once' && place !== 'budgets' && place !== 'partition') {
    const message = '`exact()` keeps a key from being folded, and does nothing here.'
    report.add('out-of-scope', path, { message, fix: "Use it in `once` or a budget's `key`, as in `exact(resource)`." })
  }
  const overloads = OVERLOADS.filter((overload) => overload.name === name)
  const count = args.length - Number(method)
  if (overloads.some((each) => (each.target !== undefined) === method && each.arguments.length === count)) return
  if (!FUNCTIONS.includes(name)) {
    const message = `${quoted(name)} is not a function.${didYouMean(SYNONYMS.get(name) ?? name, FUNCTIONS)}`
    report.add('unknown-function', path, {
      message,
      fix: "Use CEL's own functions, or said, count, last, hosts or exact.",
    })
    return
  }
  const forms = overloads.map((each) => `${each.target ? `${each.target}.` : ''}${name}(${each.arguments.join(', ')})`)
  const macro = name === 'has' ? 'has(args.field)' : `list.${name}(item, expression)`
  const fix = `Write ${listed(forms.length > 0 ? forms : [macro])}.`
  report.add('unknown-function', path, { message: `${quoted(name)} cannot be called in this form.`, fix })
}

/** The names in `phase == 'a'` and `phase in ['a', 'b']`. */
function phasesCompared({ name, args }: CelCall): (string | undefined)[] {
  const isPhase = (read: Read | undefined): boolean => read?.root === 'phase' && read.fields.length === 0
  const list = args[1]?.exprKind
  if (name === '@in' && list?.case === 'listExpr' && isPhase(readOf(args[0]))) return list.value.elements.map(textOf)
  if (name !== '_==_' && name !== '_!=_') return []
  return args.some((arg) => isPhase(readOf(arg))) ? args.map((arg) => textOf(arg) || undefined) : []
}

function isNeverBoolean({ root }: Parsed): boolean {
  const literal = literalOf(root)
  if (literal !== undefined) return typeof literal !== 'boolean'
  if (root.exprKind.case === 'listExpr' || root.exprKind.case === 'structExpr') return true
  return ['_+_', '_-_', '_*_', '_/_', '_%_', 'size', 'count', 'last', 'hosts'].includes(callOf(root)?.name ?? '')
}
