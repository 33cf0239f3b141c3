import { messageOf } from '../../base/problem'
import { compilePattern, sizeOf } from '../../policy/pattern'
import { compileSchema } from '../../policy/schema'
import { type JsonSchema, SUBSCHEMAS } from '../../policy/schema-format'
import type { Path, Report } from './report'
import { quoted } from './suggest'
import type { StreamView } from './view'

/** A short pattern can be a long program, so compiling is bounded apart from the policy's size. */
const MAX_INSTRUCTIONS = 500_000
const REFUSED_PATTERN_COST = 5000
/** Ignoring case over a class of all scripts compiles slowly, to few instructions. */
const foldingCost = (source: string): number =>
  /\(\?\w*i/.test(source) && /\\[pP]|-(?:\\[xu]|\P{ASCII})/u.test(source) ? 10_000 : 0

/** Compiles a policy's patterns and schemas, as the guard later will. */
export class Compiler {
  #instructions = 0

  constructor(private readonly report: Report) {}

  pattern(source: string, path: Path): boolean {
    if (this.#instructions > MAX_INSTRUCTIONS) return false
    let usable = true
    try {
      this.#instructions += sizeOf(compilePattern(source)) + foldingCost(source)
    } catch (error) {
      usable = false
      this.#instructions += REFUSED_PATTERN_COST
      this.report.add('bad-pattern', path, {
        message: `The pattern ${quoted(source)} does not compile: ${messageOf(error)}.`,
        fix: 'Use RE2 syntax, which has no lookaround and no backreferences.',
      })
    }
    if (this.#instructions > MAX_INSTRUCTIONS) {
      const message = `Together, the policy's patterns compile to over ${MAX_INSTRUCTIONS} instructions.`
      this.report.add('too-large', path, { message, fix: 'Use `maxLength` in place of large {n,m} counts.' })
    }
    return usable
  }

  stream({ document, path, all }: StreamView): void {
    for (const [index, source] of (document.screen?.patterns ?? []).entries()) {
      this.pattern(source, [...path, 'screen', 'patterns', index])
    }
    this.#schema(document.input, [...path, 'input'])
    this.#schema(document.output, [...path, 'output'])
    this.#schema(document.memory?.schema, [...path, 'memory', 'schema'])
    for (const contract of all) {
      for (const key of ['args', 'result'] as const) this.#schema(contract.document[key], [...contract.path, key])
    }
  }

  #schema(schema: JsonSchema | undefined, path: Path): void {
    if (schema === undefined || !this.#patternsIn(schema, path)) return
    try {
      compileSchema(schema)
    } catch (error) {
      const fix = 'Point each `$ref` at a part of this schema, such as `#/$defs/name`, and use each `$anchor` once.'
      this.report.add('bad-schema', path, { message: `The schema cannot be used: ${messageOf(error)}.`, fix })
    }
  }

  #patternsIn(schema: JsonSchema, path: Path): boolean {
    if (typeof schema === 'boolean') return true
    const usable = [schema.pattern === undefined || this.pattern(schema.pattern, [...path, 'pattern'])]
    for (const keyword of SUBSCHEMAS.one) {
      if (keyword in schema) usable.push(this.#patternsIn(schema[keyword] as JsonSchema, [...path, keyword]))
    }
    for (const keyword of [...SUBSCHEMAS.list, ...SUBSCHEMAS.map]) {
      for (const [key, member] of Object.entries(schema[keyword] ?? {})) {
        usable.push(this.#patternsIn(member as JsonSchema, [...path, keyword, key]))
      }
    }
    return usable.every(Boolean)
  }
}
