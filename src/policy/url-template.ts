import { parseTemplate } from 'url-template'
import type { Json, JsonObject } from '../base/json'

/** An arg that a URL template names. */
export interface UrlVariable {
  readonly name: string
  readonly inPath: boolean
}

const EXPRESSION = /\{([^{}]*)\}/g
/** Wider than RFC 6570's names, since real parameters are called `team-id` and `page[size]`. */
const VARIABLE = /^([\w$@[\]][\w$@[\].-]*)(?::[1-9]\d{0,3}|\*)?$/

/** Throws, saying why, unless the template confines args to path segments and query values. */
export function urlVariables(template: string): UrlVariable[] {
  if (/[{}]/.test(template.replace(EXPRESSION, ''))) throw new Error('A brace is left open, or doubled.')
  return Array.from(template.matchAll(EXPRESSION)).flatMap(({ 0: whole, 1: expression = '', index }) => {
    const before = template.slice(0, index)
    const [, operator = '', list = ''] = /^([+#./;?&]?)(.*)$/s.exec(expression) ?? []
    const inQuery = before.includes('?')
    if (!/^https?:\/\/[^/?#{]+\//i.test(before)) throw new Error(`${whole} could change the host. Put it after a /.`)
    if (operator === '+' || operator === '#') throw new Error(`${whole} would let an arg rewrite the rest of the URL.`)
    if (before.includes('#')) throw new Error(`${whole} is in the fragment, which is never sent.`)
    if (operator === '?' && inQuery) throw new Error(`${whole} starts a second query. Write {&${list}}.`)
    if (operator === '&' && !before.replace(EXPRESSION, '').includes('?'))
      throw new Error(`${whole} needs a fixed query before it. Write {?${list}}.`)
    return list.split(',').map((variable) => {
      const [, name] = VARIABLE.exec(variable) ?? []
      if (!name) throw new Error(`${whole} does not name an arg.`)
      return { name, inPath: !inQuery && operator !== '?' }
    })
  })
}

/** Throws, in words for a model, where an arg cannot stand in its place. */
export function expandUrl(template: string, args: JsonObject): URL {
  const values: Record<string, Json> = Object.create(null)
  for (const { name, inPath } of urlVariables(template)) {
    const value = (Object.hasOwn(args, name) ? args[name] : undefined) ?? null
    const items = [value].flat()
    if (inPath && !(items.length > 0 && items.every(isSegment)))
      throw new Error(
        `args.${name} is part of a URL's path, so it must be text or a number, and neither empty, . nor ..`,
      )
    // A map could add parameters of its own choosing.
    if (value !== null && items.some((item) => typeof item === 'object'))
      throw new Error(`args.${name} is part of a URL, so it must be a plain value or a list of them.`)
    values[name] = value
  }
  const expanded = parseTemplate(template).expand(values as Record<string, string>)
  if (expanded !== template && /^[^?]*\/\.\.?(?:[/?]|$)/.test(expanded))
    throw new Error("The args would leave the URL's path.")
  return new URL(template.includes('{') ? expanded : template)
}

/** A slash is sent escaped. Some servers undo that, so no part between slashes may lead elsewhere either. */
const isSegment = (value: Json): boolean =>
  typeof value !== 'object' &&
  String(value)
    .split(/[/\\]/)
    .every((part) => !/^\s*\.{0,2}\s*(?:;|$)/.test(part))
