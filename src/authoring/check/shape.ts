import { z } from 'zod'
import { isObject, type Json, type JsonObject } from '../../base/json'
import type { Code } from './codes'
import type { Path, Report } from './report'
import { didYouMean, listed, quoted } from './suggest'
import { UNREADABLE } from './value'

type Schema = z.core.$ZodType

/** Take the place of a required key that is wrong or missing, so that the rest of its map is still checked. */
const PLACEHOLDERS: JsonObject = {
  version: 1,
  streams: {},
  contracts: {},
  effect: 'read',
  id: '',
  that: 'true',
  per: 'run',
  max: 1,
}

/** Checks a value against a format, and keeps the parts that fit for the checks that follow. */
export class Shape<Document> {
  /** What is left without the mistakes. */
  readonly document: Document | undefined
  /** Where a wrong value was left out, or replaced by a placeholder. */
  readonly invalidPaths: Path[] = []
  readonly #writtenIndexes = new Map<unknown, number[]>()

  constructor(
    format: z.ZodType<Document>,
    value: Json,
    private readonly report: Report,
  ) {
    this.document = this.#fit(format, value, []) as Document | undefined
  }

  /** A path in `document` as the author would count it: dropping an item from a list shifts the rest. */
  writtenPath(path: Path): Path {
    let value: unknown = this.document
    return path.map((key) => {
      const written = this.#writtenIndexes.get(value)?.[Number(key)] ?? key
      value = (value as Record<string, unknown> | undefined)?.[key]
      return written
    })
  }

  #refuse(code: Code, path: Path, message: string, fix: string): undefined {
    this.invalidPaths.push(path)
    this.report.add(code, path, { message, fix })
    return undefined
  }

  #fit(schema: Schema, value: Json, path: Path): Json | undefined {
    if (value === UNREADABLE) return void this.invalidPaths.push(path)
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodLazy) return this.#fit(schema.unwrap(), value, path)
    if (schema instanceof z.ZodObject && isObject(value)) return this.#object(schema, value, path)
    if (schema instanceof z.ZodRecord && isObject(value)) return this.#record(schema, value, path)
    if (schema instanceof z.ZodArray && Array.isArray(value)) return this.#array(schema, value, path)
    const meant = schema instanceof z.ZodUnion ? meantOption(schema.options, value) : undefined
    return meant ? this.#fit(meant, value, path) : this.#leaf(schema, value, path)
  }

  #object({ shape }: z.ZodObject, value: JsonObject, path: Path): Json | undefined {
    const known = Object.keys(shape)
    const kept: Record<string, Json> = {}
    let suggestions = ''
    for (const [key, member] of Object.entries(value)) {
      if (Object.hasOwn(shape, key)) {
        const fitted = this.#fit(shape[key], member, [...path, key])
        if (fitted !== undefined) kept[key] = fitted
        continue
      }
      const hint = didYouMean(key, known)
      suggestions += hint
      const fix = hint ? `Rename it.${hint}` : `Remove it, or check its indentation. Keys here: ${listed(known)}.`
      this.#refuse('unknown-key', [...path, key], `${quoted(key)} is not a key here.${hint}`, fix)
    }
    let whole = true
    for (const key of known) {
      if (key in kept || shape[key] instanceof z.ZodOptional) continue
      if (!(key in value) && !suggestions.includes(quoted(key))) {
        const choices = choicesOf(shape[key])
        const fix = `Add ${quoted(key)}${choices.length > 0 ? `: ${listed(choices)}` : ''}.`
        this.#refuse('missing-key', [...path, key], `${quoted(key)} is required.`, fix)
      }
      if (PLACEHOLDERS[key] === undefined) whole = false
      else kept[key] = PLACEHOLDERS[key]
    }
    return whole ? kept : undefined
  }

  #record({ keyType, valueType }: z.ZodRecord, value: JsonObject, path: Path): Json {
    const kept: Record<string, Json> = {}
    for (const [key, member] of Object.entries(value)) {
      const issue = z.safeParse(keyType, key).error?.issues[0]
      if (issue) this.#refuse('bad-value', [...path, key], `${issue.message}. Found ${quoted(key)}.`, 'Rename it.')
      // A contract that is not even a map still has a name, which others may use.
      const placeholder = path.length === 3 && path[2] === 'contracts' ? { effect: 'read' } : undefined
      const fitted = this.#fit(valueType, member, [...path, key]) ?? placeholder
      if (fitted !== undefined) kept[key] = fitted
    }
    return kept
  }

  #array(schema: z.ZodArray, value: readonly Json[], path: Path): Json | undefined {
    const lengthOnly = schema.def.checks?.length ? schema.clone({ ...schema.def, element: z.unknown() }) : undefined
    if (lengthOnly && this.#leaf(lengthOnly, value, path) === undefined) return undefined
    const items = value.map((item, index) => this.#fit(schema.element, item, [...path, index]))
    const kept = items.filter((item) => item !== undefined)
    if (kept.length === items.length) return kept
    this.#writtenIndexes.set(
      kept,
      items.flatMap((item, index) => (item === undefined ? [] : [index])),
    )
    return kept.length > 0 ? kept : undefined
  }

  #leaf(schema: Schema, value: Json, path: Path): Json | undefined {
    const issue = z.safeParse(schema, value).error?.issues[0]
    if (!issue) return value
    const choices = choicesOf(schema)
    const hint = typeof value === 'string' ? didYouMean(value, choices) : ''
    const expected = issue.message
      .replace(/^Invalid (?:input|option): e(.*?)(?:, received \w+)?$/, 'E$1')
      .replace(/^Expected (?:object|record)$/, 'Expected a map')
      .replace(/^Expected array$/, 'Expected a list')
    return this.#refuse(
      'bad-value',
      path,
      `${expected}. Found ${described(value)}.${hint}`,
      valueFix(issue, value, choices),
    )
  }
}

/** The branch of a union that the author was writing, if the value tells. */
function meantOption(options: readonly Schema[], value: Json): Schema | undefined {
  if (Array.isArray(value)) return options.find((option) => option instanceof z.ZodArray)
  if (!isObject(value)) return undefined
  const objects = options.filter((option) => option instanceof z.ZodObject)
  if (objects.length === 1) return objects[0]
  const keys = Object.keys(value)
  const leadingKey = ({ shape }: z.ZodObject): string[] => Object.keys(shape).slice(0, 1)
  return (
    objects.find((option) => keys.some((key) => leadingKey(option).includes(key))) ??
    objects.find((option) => keys.slice(0, 1).some((key) => didYouMean(key, leadingKey(option)))) ??
    objects.find(({ shape }) => keys.some((key) => Object.hasOwn(shape, key))) ??
    objects.find(({ shape }) => keys.some((key) => didYouMean(key, Object.keys(shape))))
  )
}

function choicesOf(schema: Schema): string[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(choicesOf)
  if (schema instanceof z.ZodLiteral) return [...schema.values].map(String)
  return schema instanceof z.ZodEnum ? schema.options.map(String) : []
}

function described(value: Json): string {
  if (value === null) return 'no value'
  if (typeof value === 'object') return Array.isArray(value) ? `a list of ${value.length}` : 'a map'
  // It may be a secret, pasted where its name belongs.
  if (typeof value === 'string')
    return /^[\w ,.-]{0,24}$/.test(value) && !/^whsec_/.test(value) ? `the text "${value}"` : 'other text'
  return `the ${typeof value} ${value}`
}

function valueFix(issue: z.core.$ZodIssue, value: Json, choices: readonly string[]): string {
  if (value === null) return 'Give it a value, or remove it. Quote the value if it is "null" or starts with #.'
  if (typeof value === 'string' && choices.includes(value)) return 'Remove the quotes around it.'
  if (choices.length > 0 && issue.code !== 'invalid_union') return `Write one of ${listed(choices)}.`
  switch (issue.code === 'invalid_type' ? issue.expected : undefined) {
    case 'array':
      return 'Put it in [ ], or start each item with "- ".'
    case 'string':
      return 'Write it as text, in quotes if YAML would read it as something else.'
    case 'number':
      return 'Write digits, with no quotes, units or separators.'
    case 'boolean':
      return 'Write true or false.'
    case 'never':
      return 'Remove it.'
    default:
      return 'Change it to the form expected.'
  }
}
