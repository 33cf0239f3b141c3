import { parse } from '@bufbuild/cel'
import { LIMITS } from '../../base/limits'

export type Node = NonNullable<ReturnType<typeof parse>['expr']>

export function parseExpression(source: string): Node {
  if (source.length > LIMITS.expressionLength)
    throw new Error(`an expression may have ${LIMITS.expressionLength} characters`)
  const root = parse(source).expr as Node
  const expanded = nodesOf(root).reverse().filter(expandPairs).length > 0
  if (expanded || source.includes('bind')) nodesOf(root).forEach(expandBinding)
  return root
}

/** Gives `[index, item]` for each item of a list, and `[key, value]` for each member of a map. No policy can spell it. */
export const PAIRS = '@pairs'

const withPair = (body: string): string => `cel.bind(KEY, PAIR[0], cel.bind(VALUE, PAIR[1], ${body}))`
const testing = (macro: string): string => `PAIRS(RANGE).${macro}(PAIR, ${withPair('FIRST')})`
const mapping = (...bodies: string[]): string => `PAIRS(RANGE).map(PAIR, ${bodies.map(withPair).join(', ')})`

/** CEL's two-variable macros, by name and number of arguments, in terms of those with one. */
const PAIR_MACROS: Readonly<Record<string, string>> = {
  'all/3': testing('all'),
  'exists/3': testing('exists'),
  'exists_one/3': testing('exists_one'),
  'existsOne/3': testing('exists_one'),
  'transformList/3': mapping('FIRST'),
  'transformList/4': mapping('FIRST', 'SECOND'),
  'transformMap/3': `${mapping('{KEY: FIRST}')}.merge()`,
  'transformMap/4': `${mapping('FIRST', '{KEY: SECOND}')}.merge()`,
}

function expandPairs(node: Node): boolean {
  if (node.exprKind.case !== 'callExpr') return false
  const { function: called, target: RANGE, args } = node.exprKind.value
  const template = PAIR_MACROS[`${called}/${args.length}`]
  if (!template || !RANGE) return false
  const [KEY, VALUE, FIRST, SECOND] = args
  const [key, value] = [identifierOf(KEY), identifierOf(VALUE)]
  if (!key || !value || key === value) throw new Error(`write it as list.${called}(index, item, expression)`)
  const parts: Record<string, Node | undefined> = { RANGE, KEY, VALUE, FIRST, SECOND }
  const expansion = parse(template).expr as Node
  for (const each of nodesOf(expansion)) {
    const { case: kind, value } = each.exprKind
    if (kind === 'callExpr' && value.function === 'PAIRS') value.function = PAIRS
    else if (kind === 'comprehensionExpr') value.iterVar = '@pair'
    else if (kind === 'identExpr' && value.name === 'PAIR') value.name = '@pair'
    else if (kind === 'identExpr') Object.assign(each, parts[value.name])
  }
  node.exprKind = expansion.exprKind
  return true
}

/** `cel.bind(name, value, body)` is a loop of no rounds, whose accumulator holds the value while the body reads it. */
function expandBinding(node: Node): void {
  if (node.exprKind.case !== 'callExpr') return
  const { function: called, target, args } = node.exprKind.value
  if (called !== 'bind' || identifierOf(target) !== 'cel') return
  const [variable, accuInit, result] = args
  const accuVar = identifierOf(variable)
  if (accuVar === undefined || args.length !== 3) throw new Error('write it as cel.bind(name, value, expression)')
  const loop = parseExpression('[].all(unused, true)').exprKind
  const rounds = { iterVar: '@unused', loopCondition: parseExpression('false'), loopStep: parseExpression('null') }
  Object.assign(loop.value ?? {}, rounds, { accuVar, accuInit, result })
  node.exprKind = loop
}

export const identifierOf = (node: Node | undefined): string | undefined =>
  node?.exprKind.case === 'identExpr' ? node.exprKind.value.name : undefined

export function childrenOf({ exprKind: { case: kind, value } }: Node): Node[] {
  const present = (...nodes: (Node | undefined)[]): Node[] => nodes.filter((node) => node !== undefined)
  switch (kind) {
    case 'selectExpr':
      return present(value.operand)
    case 'callExpr':
      return present(value.target, ...value.args)
    case 'listExpr':
      return value.elements
    case 'structExpr':
      return value.entries.flatMap(({ keyKind, value }) =>
        present(keyKind.case === 'mapKey' ? keyKind.value : undefined, value),
      )
    case 'comprehensionExpr':
      return present(value.iterRange, value.accuInit, value.loopCondition, value.loopStep, value.result)
    default:
      return []
  }
}

/** The node and everything under it, parents first. */
export const nodesOf = (node: Node): Node[] => [node, ...childrenOf(node).flatMap(nodesOf)]

/** The texts and `{{ expressions }}` of a message, alternating, starting and ending with a text. */
export const splitTemplate = (message: string): string[] => message.split(/\{\{(.+?)\}\}(?!\})/s)

/** A text that is equal for expressions that differ only in layout, comments and style of quotes. */
export const structureOf = (node: Node): string =>
  JSON.stringify(node, (key, value) => (key === 'id' ? undefined : typeof value === 'bigint' ? String(value) : value))
