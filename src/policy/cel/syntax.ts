import { parse } from '@bufbuild/cel'
import { LIMITS } from '../../base/limits'

export type Node = NonNullable<ReturnType<typeof parse>['expr']>

export function parseExpression(source: string): Node {
  if (source.length > LIMITS.expressionLength)
    throw new Error(`an expression may have ${LIMITS.expressionLength} characters`)
  return parse(source).expr as Node
}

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
