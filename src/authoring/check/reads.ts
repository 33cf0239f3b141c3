import { messageOf } from '../../base/problem'
import { compileExpression } from '../../policy/cel/expression'
import { childrenOf, type Node, parseExpression } from '../../policy/cel/syntax'

/** Deeper than anyone writes, and shallow enough for any isolate's stack. */
const MAX_DEPTH = 250
const MAX_BRACKETS = 48

/** A member's name, or `null` for an item or a key that is only known at run time. */
export type Field = string | null

/** A variable, or `last(action)`, and the members read from it. */
export interface Read {
  readonly root: string
  readonly action?: string | undefined
  readonly fields: readonly Field[]
}

export interface CelCall {
  readonly name: string
  readonly method: boolean
  readonly args: readonly Node[]
}

/** What an expression touches. */
export interface Parsed {
  readonly root: Node
  readonly reads: Read[]
  /** Reads whose presence is tested, with `has` or `in`. */
  readonly tested: Read[]
  readonly calls: CelCall[]
  readonly texts: string[]
  nodes: number
}

export type Scalar = string | number | boolean | null

/** The value of a literal that JSON could hold. */
export function literalOf(node: Node | undefined): Scalar | undefined {
  const negated = node && callOf(node)
  if (negated?.name === '-_') {
    const inner = literalOf(negated.args[0])
    return typeof inner === 'number' ? -inner : undefined
  }
  if (node?.exprKind.case !== 'constExpr') return undefined
  const { case: kind, value } = node.exprKind.value.constantKind
  if (kind === 'nullValue') return null
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : undefined
  if (typeof value === 'number') return Number.isFinite(value) ? value : undefined
  return typeof value === 'string' || typeof value === 'boolean' ? value : undefined
}

export function textOf(node: Node | undefined): string | undefined {
  const value = literalOf(node)
  return typeof value === 'string' ? value : undefined
}

/** A method's receiver comes first among the `args`. */
export function callOf({ exprKind: { case: kind, value } }: Node): CelCall | undefined {
  if (kind !== 'callExpr') return undefined
  const { function: name, target, args } = value
  if (target?.exprKind.case === 'identExpr' && target.exprKind.value.name === 'strings' && name === 'quote') {
    return { name: 'strings.quote', method: false, args }
  }
  return { name, method: target !== undefined, args: target ? [target, ...args] : args }
}

/** Loop variables in scope, each with the read that it ranges over, if it is one. */
type Bound = ReadonlyMap<string, Read | undefined>

const member = (read: Read | undefined, field: Field): Read | undefined =>
  read && { ...read, fields: [...read.fields, field] }

/** The read that a node is, if it is nothing more. */
export function readOf(node: Node | undefined, bound: Bound = new Map()): Read | undefined {
  if (!node) return undefined
  const { case: kind, value } = node.exprKind
  if (kind === 'identExpr') return bound.has(value.name) ? bound.get(value.name) : { root: value.name, fields: [] }
  if (kind === 'selectExpr') return value.testOnly ? undefined : member(readOf(value.operand, bound), value.field)
  const call = callOf(node)
  if (call?.name === '_[_]') return member(readOf(call.args[0], bound), textOf(call.args[1]) ?? null)
  return call?.name === 'last' && !call.method
    ? { root: 'last()', action: textOf(call.args[0]), fields: [] }
    : undefined
}

/** The member whose presence a node tests: `has(a.b)` or `'b' in a`. */
export function presenceOf(node: Node, bound?: Bound): Read | undefined {
  const { case: kind, value } = node.exprKind
  if (kind === 'selectExpr' && value.testOnly) return member(readOf(value.operand, bound), value.field)
  const call = callOf(node)
  const key = call?.name === '@in' ? textOf(call.args[0]) : undefined
  return key === undefined ? undefined : member(readOf(call?.args[1], bound), key)
}

export const spelled = ({ root, action, fields }: Read): string =>
  (root === 'last()' ? `last('${action ?? '…'}')` : root) +
  fields
    .map((field) => (field === null ? '[…]' : /^\w+$/.test(field) ? `.${field}` : `[${JSON.stringify(field)}]`))
    .join('')

/** The expression's parts, or why it does not compile. */
export function parseCel(source: string): Parsed | string {
  try {
    if (bracketDepth(source) > MAX_BRACKETS) return `brackets may nest ${MAX_BRACKETS} deep`
    const parsed: Parsed = { root: parseExpression(source), reads: [], tested: [], calls: [], texts: [], nodes: 0 }
    collect(parsed.root, new Map(), parsed, 1, false)
    compileExpression(source)
    return parsed
  } catch (error) {
    return messageOf(error).replace(/^<input>:(\d+):(\d+): /, (_, line, column) => {
      return `at ${line === '1' ? '' : `line ${line}, `}character ${column}, `
    })
  }
}

function bracketDepth(source: string): number {
  let depth = 0
  let deepest = 0
  for (const [token] of source.matchAll(/'(?:[^'\\\n]|\\.)*'?|"(?:[^"\\\n]|\\.)*"?|\/\/.*|[()[\]{}]/g)) {
    if ('([{'.includes(token)) deepest = Math.max(deepest, ++depth)
    else if (')]}'.includes(token)) depth--
  }
  return deepest
}

/** `inner` marks the start of a longer read, which has been recorded whole. */
function collect(node: Node, bound: Bound, parsed: Parsed, depth: number, inner: boolean): void {
  if (depth > MAX_DEPTH) throw new Error(`operators may nest ${MAX_DEPTH} deep`)
  const { case: kind, value } = node.exprKind
  parsed.nodes++
  const text = textOf(node)
  if (text !== undefined) parsed.texts.push(text)
  if (kind === 'structExpr' && value.messageName) throw new Error(`${value.messageName}{…} is not a map`)
  if (kind === 'comprehensionExpr') {
    const inside = new Map(bound).set(value.accuVar, undefined)
    inside.set(value.iterVar, member(readOf(value.iterRange, bound), null))
    for (const child of childrenOf(node)) {
      collect(child, child === value.iterRange ? bound : inside, parsed, depth + 1, false)
    }
    return
  }
  const call = callOf(node)
  const tested = presenceOf(node, bound)
  const read = inner ? undefined : kind === 'selectExpr' && tested ? tested : readOf(node, bound)
  if (call) parsed.calls.push(call)
  if (tested) parsed.tested.push(tested)
  if (read) parsed.reads.push(read)
  const continues = (inner || read !== undefined) && (kind === 'selectExpr' || call?.name === '_[_]')
  for (const [index, child] of (call?.args ?? childrenOf(node)).entries()) {
    collect(child, bound, parsed, depth + 1, continues && index === 0)
  }
}
