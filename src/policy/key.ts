import { fold } from '../base/fold'
import { canonical } from '../base/hash'
import { isObject, type Json } from '../base/json'
import { compileExpression, type Scope } from './cel/expression'
import { type Node, nodesOf, parseExpression } from './cel/syntax'
import { toJson } from './cel/values'

/** A `once` key or a budget's key, as text. */
export interface Spellings {
  /** What the ledger records it under. */
  readonly folded: string
  readonly written: string
  /** Trimmed, and in capitals: spellings under which a policy that did not fold it may have recorded it. */
  readonly likely: readonly string[]
}

export type Key = (scope: Scope) => Spellings

const LIKELY = [(text: string): string => text.trim(), (text: string): string => fold(text).toUpperCase()]

export function compileKey(source: string): Key {
  const expression = compileExpression(source)
  const exact = exactParts(parseExpression(source))
  return (scope) => {
    const value = toJson(expression.evaluate(scope), scope.meter)
    return {
      folded: businessKey(respell(value, exact, fold)),
      written: businessKey(value),
      likely: LIKELY.map((spell) => businessKey(respell(value, exact, spell))),
    }
  }
}

/** Gives `NAME:VALUE` for a value, or for each item of a list, normalised as a key is. */
export type Tag = (scope: Scope) => string[]

export const compileTags = (tags: Readonly<Record<string, string>> = {}): Tag[] =>
  Object.entries(tags).map(([name, source]) => {
    const expression = compileExpression(source)
    const exact = exactParts(parseExpression(source))
    return (scope) => {
      const values = [respell(toJson(expression.evaluate(scope), scope.meter), exact, fold)].flat()
      return values.flatMap((value) => (value === null ? [] : `${name}:${businessKey(value)}`))
    }
  })

/** Whether a key calls `exact`, or for a list, whether each item does. */
type Exact = boolean | readonly Exact[]

function exactParts(node: Node): Exact {
  if (node.exprKind.case === 'listExpr') return node.exprKind.value.elements.map(exactParts)
  return nodesOf(node).some(({ exprKind }) => exprKind.case === 'callExpr' && exprKind.value.function === 'exact')
}

function respell(value: Json, exact: Exact, spell: (text: string) => string): Json {
  if (exact === true) return value
  if (typeof value === 'string' || typeof value === 'number') return spell(String(value))
  if (Array.isArray(value))
    return value.map((item, index) => respell(item, exact === false ? false : (exact[index] ?? false), spell))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, respell(member, false, spell)]))
}

/** A value that names something, as text: `7` and `"7"` must not be two keys for one invoice. */
export function businessKey(value: Json): string {
  if (value === null) throw new Error('it gave null')
  return typeof value === 'object' ? canonical(Array.isArray(value) ? value.map(partOfKey) : value) : String(value)
}

const partOfKey = (part: Json): string | null => (part === null ? null : businessKey(part))
