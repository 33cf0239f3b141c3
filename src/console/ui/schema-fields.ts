import { canonical } from '../../base/hash'
import { isInexact, isObject, type Json, type JsonObject, type JsonPath, parseJson } from '../../base/json'
import { Problem } from '../../base/problem'
import type { Form } from '../context'
import { isPlain, visibleJson } from './hidden'
import { inWords } from './refusal'
import { pathLabel } from './words'

// A form's fields, from a JSON Schema and the value so far. The schema only shapes the form: the guard checks the result.

interface Place {
  readonly path: JsonPath
  readonly value: Json | undefined
  readonly required: boolean
  readonly description: string | undefined
}

export interface Leaf extends Place {
  /** Text with hidden characters, and whatever has no known shape, is edited as JSON. */
  readonly kind: 'text' | 'number' | 'choice' | 'json'
  /** By position: a name is the agent's text, and could be that of another field of the form. */
  readonly input: string
  readonly initial: string
  /** For a choice, each as JSON. */
  readonly choices: readonly string[]
}

export interface Group extends Place {
  readonly kind: 'object' | 'list'
  readonly members: readonly SchemaField[]
}

export type SchemaField = Leaf | Group

/** A schema can refer to itself, so only this many levels are offered where there is no value yet. */
const BLANK_DEPTH = 3
/** Past this many fields, what is left is edited as JSON. */
const MOST_FIELDS = 200
const MOST_REFS = 8

const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})
const asList = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : [])
const memberOf = (value: Json | undefined, name: string): Json | undefined =>
  isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined

/** Follows local references, and reads "this or null" as this. */
function resolved(root: Json, schema: Json | undefined, hops = 0): JsonObject {
  const { $ref, anyOf, oneOf, allOf, ...own } = asObject(schema)
  const branches = asList(anyOf ?? oneOf ?? allOf).filter((branch) => asObject(branch).type !== 'null')
  const isLocal = typeof $ref === 'string' && /^#(\/|$)/.test($ref)
  const target = isLocal ? $ref.split('/').slice(1).reduce<Json | undefined>(memberOf, root) : undefined
  const inner = target ?? (branches.length === 1 ? branches[0] : undefined)
  return inner === undefined || hops === MOST_REFS ? own : { ...resolved(root, inner, hops + 1), ...own }
}

/** A value keeps its type. Without one, the schema's is taken. */
function typeOf({ type, properties }: JsonObject, value: Json | undefined): Json | undefined {
  if (value !== undefined) return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
  const types = [type ?? (properties ? 'object' : [])].flat().filter((name) => name !== 'null')
  return types.length === 1 ? types[0] : undefined
}

export function fieldsOf(root: Json, whole: Json | undefined): SchemaField {
  let count = 0

  function fieldAt(path: JsonPath, given: Json | undefined, value: Json | undefined, required: boolean, blanks = 0) {
    const schema = resolved(root, given)
    const type = typeOf(schema, value)
    const description = typeof schema.description === 'string' ? schema.description : undefined
    const place = { path, value, required, description }
    const depth = value === undefined ? blanks + 1 : 0
    const members = count < MOST_FIELDS && depth <= BLANK_DEPTH ? membersOf(place, schema, type, depth) : []
    if (members.length === 0) return leafAt(place, schema, type)
    return { ...place, kind: type === 'array' ? 'list' : 'object', members } satisfies Group
  }

  function membersOf({ path, value }: Place, schema: JsonObject, type: Json | undefined, depth: number): SchemaField[] {
    if (Object.keys(value ?? {}).length > MOST_FIELDS) return []
    if (type === 'array') {
      const items = asList(value)
      const hasRoom = schema.items && items.length < Number(schema.maxItems ?? Infinity)
      return [...items, ...(hasRoom ? [undefined] : [])].map((item, index) =>
        fieldAt([...path, index], asList(schema.prefixItems)[index] ?? schema.items, item, false, depth),
      )
    }
    if (type !== 'object') return []
    const needed = asList(schema.required).map(String)
    const names = new Set([...Object.keys(asObject(value)), ...Object.keys(asObject(schema.properties)), ...needed])
    return [...names].map((name) => {
      const member = memberOf(schema.properties, name)
      return fieldAt([...path, name], member, memberOf(value, name), needed.includes(name), depth)
    })
  }

  function leafAt(place: Place, schema: JsonObject, type: Json | undefined): Leaf {
    const { value } = place
    const leaf = {
      ...place,
      input: `arg-${count++}`,
      initial: value === undefined ? '' : visibleJson(value),
      choices: [],
    }
    const listed = schema.const === undefined ? asList(schema.enum) : [schema.const]
    const choices = (listed.length === 0 && type === 'boolean' ? [true, false] : listed).map(visibleJson)
    if (choices.length > 0 && (value === undefined || choices.includes(leaf.initial)))
      return { ...leaf, kind: 'choice', choices }
    if (type === 'number' || type === 'integer') return { ...leaf, kind: 'number' }
    const text = String(type === 'string' ? (value ?? '') : '')
    return type === 'string' && isPlain(text) ? { ...leaf, kind: 'text', initial: text } : { ...leaf, kind: 'json' }
  }

  return fieldAt([], root, whole, true)
}

const typedIn = ({ input, initial }: Leaf, form: Form): string => form[input] ?? initial

const isEmptied = (field: SchemaField, form: Form): boolean =>
  'members' in field ? field.members.every((member) => isEmptied(member, form)) : typedIn(field, form) === ''

const isUntouched = (field: SchemaField, form: Form): boolean =>
  'members' in field
    ? field.members.every((member) => isUntouched(member, form))
    : typedIn(field, form) === field.initial

/** The value as the form has it. What was not touched stays exactly as it was, and what was emptied is left out. */
export function valueIn(field: SchemaField, form: Form): Json | undefined {
  if (isUntouched(field, form)) return field.value
  if (!('members' in field)) return leafValue(field, typedIn(field, form))
  if (!field.required && isEmptied(field, form)) return undefined
  const members = field.members.flatMap((member) => {
    const value = valueIn(member, form)
    return value === undefined ? [] : [[member.path.at(-1), value] as const]
  })
  return field.kind === 'list' ? members.map(([, value]) => value) : Object.fromEntries(members)
}

function leafValue({ kind, input, path, required }: Leaf, typed: string): Json | undefined {
  const refuse = (message: string): Problem => {
    const label = pathLabel(path)
    return new Problem('invalid', `${label}: ${message}.`, { errors: [{ path: `form.${input}`, label, message }] })
  }
  if (kind === 'text') return typed === '' && !required ? undefined : typed
  const text = typed.trim()
  if (text === '') return undefined
  const doubt = kind === 'number' && numberProblem(text)
  if (doubt) throw refuse(doubt)
  try {
    return parseJson(text)
  } catch (error) {
    throw error instanceof Problem ? refuse(inWords(error).replace(/\.$/, '')) : error
  }
}

/** Much of the world writes 2.400 for two thousand four hundred, and the rest writes 2,400. */
function numberProblem(text: string): string | undefined {
  const [, whole, three] = /^(-?[1-9]\d{0,2})[.,](\d{3})$/.exec(text) ?? []
  if (three) {
    const fraction = canonical(Number(`${whole}.${three}`))
    const unmistakable = fraction.endsWith(`.${three}`) ? `${fraction}0` : fraction
    return `${text} can be read in two ways. Write ${whole}${three} or ${unmistakable}`
  }
  if (!/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return 'Enter a number in digits with no grouping, such as 1250.5'
  return isInexact(text) ? 'That number has more digits than can be kept exactly' : undefined
}
