import { childrenOf, identifierOf, type Node, parseExpression } from './syntax'

/** `args.to['iban']` as `['args', 'to', 'iban']`. */
function pathOf(node: Node | undefined): string[] | undefined {
  if (!node) return undefined
  const { case: kind, value } = node.exprKind
  const extended = (operand: Node | undefined, key: string): string[] | undefined => pathOf(operand)?.concat(key)
  if (kind === 'selectExpr') return extended(value.operand, value.field)
  if (kind === 'callExpr' && value.function === '_[_]') {
    const [operand, index] = value.args
    const key = index?.exprKind.case === 'constExpr' ? index.exprKind.value.constantKind.value : undefined
    return typeof key === 'string' ? extended(operand, key) : undefined
  }
  const name = identifierOf(node)
  return name === undefined ? undefined : [name]
}

function pathsUnder(node: Node): string[][] {
  const path = pathOf(node)
  return path ? [path] : childrenOf(node).flatMap(pathsUnder)
}

/** The fields of `args` that an expression names. */
export const argPathsIn = (source: string): string[][] =>
  pathsUnder(parseExpression(source)).flatMap(([variable, ...path]) =>
    variable === 'args' && path.length > 0 ? [path] : [],
  )
