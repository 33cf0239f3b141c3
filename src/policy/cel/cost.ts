import { type CelEnv, type CelList, type CelValue, celList, isCelList, isCelMap } from '@bufbuild/cel'
import type { Meter } from '../work'
import { childrenOf, identifierOf, type Node, nodesOf, parseExpression } from './syntax'

type Overloads = NonNullable<ReturnType<CelEnv['funcs']['find']>>
type OverloadCall = Overloads['call']

// Names that no policy can spell.
const LOOP = '@loop'
const APPEND = '@append'
const SAME = '@same'

/** These read their operands all the way down. */
const DEEP = new Set(['_==_', '_!=_', 'join', 'format'])
/** These do more for each character than compare it. */
const CHARACTERS_PER_UNIT: Readonly<Record<string, number>> = {
  hosts: 2,
  split: 2,
  fold: 4,
  size: 8,
  said: 8,
  lowerAscii: 8,
  upperAscii: 8,
  'strings.quote': 8,
}
/** At worst these compare all of their second text at each position of the first. */
const SEARCHES = new Set(['contains', 'indexOf', 'lastIndexOf', 'split', 'replace'])

/** Rewrites each loop so that it pays for all its rounds before the first, and builds its list in place. */
export function meterLoops(root: Node): Node {
  for (const node of nodesOf(root)) {
    if (node.exprKind.case !== 'comprehensionExpr') continue
    const loop = node.exprKind.value
    if (!loop.iterRange || !loop.loopStep) continue
    const body = nodesOf(loop.loopStep)
    for (const { exprKind } of body) {
      if (exprKind.case !== 'callExpr' || exprKind.value.function !== '_+_') continue
      const [left, right] = exprKind.value.args.map((arg) => arg.exprKind)
      const accumulates = left?.case === 'identExpr' && left.value.name === loop.accuVar && right?.case === 'listExpr'
      if (accumulates) exprKind.value.function = APPEND
    }
    loop.iterRange = internalCall(LOOP, loop.iterRange, [parseExpression(`${body.length + 4}`)])
  }
  return root
}

/**
 * Before it reads `args`, the library looks for a variable or a type named `args.amount`. A call in between stops that.
 * `has()` is left alone, because there a missing variable gives false and not an error.
 */
export function shortenLookups(node: Node, variables: readonly string[]): Node {
  const select = node.exprKind.case === 'selectExpr' ? node.exprKind.value : undefined
  if (select?.testOnly) return node
  if (select && variables.includes(identifierOf(select.operand) ?? ''))
    select.operand = internalCall(SAME, select.operand)
  else for (const child of childrenOf(node)) shortenLookups(child, variables)
  return node
}

function internalCall(name: string, target: Node | undefined, args: Node[] = []): Node {
  const value = { $typeName: 'cel.expr.Expr.Call', function: name, target, args } as const
  return { $typeName: 'cel.expr.Expr', id: 0n, exprKind: { case: 'callExpr', value } }
}

/** An environment whose every call is charged first. Running out throws past `||` and `&&`, which absorb errors. */
export function metered(env: CelEnv, meter: () => Meter): CelEnv {
  const growing = new WeakMap<CelList, CelValue[]>()

  const internal: Readonly<Record<string, OverloadCall>> = {
    [SAME]: (_id, value) => value,
    [LOOP](_id, range, [perRound]) {
      if (isCelList(range) || isCelMap(range)) meter().spend(range.size * Number(perRound))
      return range
    },
    [APPEND](_id, _target, [list, added]) {
      const items = growing.get(list as CelList) ?? []
      items.push(...(added as CelList))
      const grown = celList(items)
      growing.set(grown, items)
      return grown
    },
  }

  function find(name: string): Pick<Overloads, 'call'> | undefined {
    if (Object.hasOwn(internal, name)) return { call: internal[name] as OverloadCall }
    const overloads = env.funcs.find(name)
    if (!overloads) return undefined
    return {
      call(id, target, args) {
        charge(name, target === undefined ? args : [target, ...args], meter())
        return overloads.call(id, target, args)
      },
    }
  }

  return Object.create(env, { funcs: { value: { find } } })
}

function charge(name: string, operands: readonly CelValue[], meter: Meter): void {
  const [first, second] = operands
  let units = 1
  for (const operand of operands) {
    if (typeof operand === 'string' || operand instanceof Uint8Array)
      units += operand.length / (CHARACTERS_PER_UNIT[name] ?? 32)
    else if (DEEP.has(name) || (name === '@in' && isCelList(second)))
      chargeDeep(operand, name === 'format' ? 4 : 32, meter)
    else if (name === '_+_' && isCelList(operand)) units += operand.size
  }
  if (name === 'join' && isCelList(first) && typeof second === 'string') units += (first.size * second.length) / 16
  if (SEARCHES.has(name) && typeof first === 'string' && typeof second === 'string') {
    units += (Math.max(0, first.length - second.length) * second.length) / 2048
  }
  meter.spend(units)
}

function chargeDeep(value: CelValue, charactersPerUnit: number, meter: Meter): void {
  meter.spend(typeof value === 'string' || value instanceof Uint8Array ? 1 + value.length / charactersPerUnit : 1)
  if (isCelList(value) || isCelMap(value))
    for (const member of value.values()) chargeDeep(member, charactersPerUnit, meter)
}
