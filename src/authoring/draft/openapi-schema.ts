import { isObject, type Json, type JsonObject } from '../../base/json'
import { jsonSchema, SUBSCHEMAS } from '../../policy/schema-format'

/** Gives what a `$ref` inside the document points at. Throws if that is nothing. */
export type LookUp = (ref: string) => Json

/** Follows `$ref`s. What stands beside one wins over its target. */
export function resolved(value: Json | undefined, lookUp: LookUp, depth = 0): JsonObject {
  if (!isObject(value)) return {}
  const { $ref, ...beside } = value
  if (typeof $ref !== 'string') return value
  if (!$ref.startsWith('#')) throw new Error(`it refers to another file, ${$ref}. Bundle the document first`)
  if (depth > 16) throw new Error(`${$ref} leads in a circle`)
  return { ...resolved(lookUp($ref), lookUp, depth + 1), ...beside }
}

/** They say nothing of which values pass, so leaving them out needs no note. */
const DECORATION =
  /^(?:x-.*|examples?|title|xml|externalDocs|discriminator|nullable|readOnly|writeOnly|deprecated|\$id|\$schema|\$comment)$/

/** Turns one operation's OpenAPI schemas into JSON Schema 2020-12 that refers to nothing outside itself. */
export class SchemaConverter {
  /** The schemas that the operation meets twice, as a recursive one is. */
  readonly defs: Record<string, Json> = {}
  readonly #names = new Map<string, string>()
  readonly #seen = new Set<string>()

  constructor(
    private readonly lookUp: LookUp,
    private readonly describes: boolean,
  ) {}

  convert(schema: Json | undefined): Json {
    if (!isObject(schema)) return schema !== false
    const { $ref } = schema
    const whole = resolved(schema, this.lookUp)
    if (
      typeof $ref !== 'string' ||
      !Object.values(SUBSCHEMAS)
        .flat()
        .some((keyword) => keyword in whole)
    )
      return this.#keywords(whole)
    if (!this.#seen.has($ref)) {
      this.#seen.add($ref)
      return this.#keywords(whole)
    }
    let name = this.#names.get($ref)
    if (name === undefined) {
      name = `${$ref.replace(/.*\//, '').replace(/\W/g, '_')}_${this.#names.size + 1}`
      this.#names.set($ref, name)
      this.defs[name] = this.#keywords(resolved({ $ref }, this.lookUp))
    }
    return schema.nullable ? { anyOf: [{ $ref: `#/$defs/${name}` }, { type: 'null' }] } : { $ref: `#/$defs/${name}` }
  }

  #keywords(schema: JsonObject): Json {
    // The server fills these in, so a request neither needs nor may send them.
    const readOnly = Object.entries(isObject(schema.properties) ? schema.properties : {})
      .filter(([, property]) => resolved(property, this.lookUp).readOnly === true)
      .map(([name]) => name)
    const kept: Record<string, Json> = {}
    for (const [keyword, value] of Object.entries(schema)) {
      const is = (kind: keyof typeof SUBSCHEMAS): boolean => (SUBSCHEMAS[kind] as readonly string[]).includes(keyword)
      if (DECORATION.test(keyword) || keyword === '__proto__') continue
      if (is('one')) kept[keyword] = this.convert(value)
      else if (is('list') && Array.isArray(value)) kept[keyword] = value.map((member) => this.convert(member))
      else if (is('map') && isObject(value)) {
        const members = Object.entries(value).filter(([name]) => !readOnly.includes(name))
        kept[keyword] = Object.fromEntries(members.map(([name, member]) => [name, this.convert(member)]))
      } else if (keyword === 'required' && Array.isArray(value))
        kept.required = value.filter((name) => !readOnly.includes(name))
      else if (keyword === 'description') Object.assign(kept, this.described(value))
      // OpenAPI's own formats, such as int64, name a type in some language.
      else if (keyword !== 'format' || jsonSchema.safeParse({ format: value }).success) kept[keyword] = value
    }
    return withOldForms(kept, schema.nullable === true)
  }

  /** Its first sentence: the rest is mostly links and history, which every model call would pay for. */
  described(text: Json | undefined): { description?: string } {
    const description = this.describes && firstSentence(text)
    return description ? { description } : {}
  }
}

export const firstSentence = (text: Json | undefined): string | undefined =>
  typeof text === 'string'
    ? text
        .trim()
        .replace(/(?<=\.)\s+[A-Z].*|\n\s*\n.*/s, '')
        .replace(/\s+/g, ' ')
        .slice(0, 300)
        .toWellFormed()
    : undefined

/** OpenAPI 3.0 says `nullable: true`, and marks a bound as exclusive with a flag. */
function withOldForms(schema: Record<string, Json>, nullable: boolean): Json {
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] !== 'boolean') continue
    const value = schema[flag] ? schema[bound] : undefined
    delete schema[value === undefined ? flag : bound]
    if (value !== undefined) schema[flag] = value
  }
  if (!nullable) return schema
  if (typeof schema.type !== 'string')
    return Object.keys(schema).some((key) => key.endsWith('Of')) ? { anyOf: [schema, { type: 'null' }] } : schema
  const withNull = Array.isArray(schema.enum) && { enum: [...new Set([...schema.enum, null])] }
  return { ...schema, type: [schema.type, 'null'], ...withNull }
}
