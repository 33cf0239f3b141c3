import { parse } from '@bufbuild/cel'
import { LIMITS } from '../../base/limits'

export type Node = NonNullable<ReturnType<typeof parse>['expr']>

export function parseExpression(source: string): Node {
  if (source.length > LIMITS.expressionLength)
    throw new Error(`an expression may have ${LIMITS.expressionLength} characters`)
  const root = parse(source).expr as Node
  if (source.includes('bind')) nodesOf(root).forEach(expandBinding)
  return root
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
