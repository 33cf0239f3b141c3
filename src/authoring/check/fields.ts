import type { JsonSchema, SchemaObject } from '../../policy/schema-format'
import { type Field, type Parsed, type Read, spelled } from './reads'
import { referenced } from './schema-formula'
import type { Site } from './sites'
import { didYouMean, listed, quoted } from './suggest'
import type { ContractView, StreamView } from './view'

const closed = (properties: Record<string, JsonSchema>): SchemaObject => ({
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const PRINCIPAL = closed({ id: true, kind: true, roles: true, attributes: true, environment: true, user: true })
const GRANT = closed({ id: true, purpose: true, ticket: true, resource: true, issuer: true })
const RESPONSES = {
  http: closed({ status: true, headers: true, body: true }),
  mcp: closed({ content: true, structured: true, is_error: true }),
}
const APPLICATORS = ['allOf', 'anyOf', 'oneOf', 'if', '$ref', 'dependentSchemas']

/** Where a read leaves what its schema promises: at the member `depth` deep. */
interface Gap {
  readonly kind: 'unknown' | 'optional'
  readonly depth: number
  readonly beside: Readonly<Record<string, JsonSchema>>
}

/** Each field that an expression reads can exist, and is tested first if it need not. */
export function checkFields(stream: StreamView, site: Site): void {
  const { analysis, report } = stream
  const parsed = analysis.cel(site.source)
  if (!parsed) return
  for (const read of parsed.reads) {
    const perContract = ['args', 'result', 'response'].includes(read.root)
    const contracts = perContract ? site.contracts : [undefined]
    if (read.fields.length === 0 || (contracts.length > 1 && !analysis.afford(contracts.length))) continue
    const gaps = contracts.map((contract) => gapsIn(schemaOf(stream, read, contract), read.fields))
    const upTo = ({ depth }: Gap): string => spelled({ ...read, fields: read.fields.slice(0, depth + 1) })

    // A rule that many contracts share may be meant for only some of them.
    const unknown = gaps.map((each) => each.find(({ kind }) => kind === 'unknown'))
    if (unknown[0] && unknown.every(Boolean)) {
      const known = [...new Set(unknown.flatMap((gap) => Object.keys(gap?.beside ?? {})))]
      const hint = didYouMean(String(read.fields[unknown[0].depth]), known)
      report.add('unknown-field', site.path, {
        message: `${quoted(upTo(unknown[0]))} cannot exist: its schema is closed and does not list it.${hint}`,
        fix: known.length > 0 ? `Use one of ${listed(known)}, or add it to the schema.` : 'Add it to the schema.',
      })
      continue
    }
    if (site.use === 'message') continue
    const tested = testedIn(parsed)
    const readsAsNull = ({ kind }: Gap): boolean =>
      kind === 'optional' &&
      ['origins', 'sends_to'].includes(site.place) &&
      read.root === 'args' &&
      read.fields.length === 1
    const untested = (gap: Gap): boolean => !tested.has(upTo(gap)) && !readsAsNull(gap)
    const index = gaps.findIndex((each) => each.some(untested))
    const gap = gaps[index]?.find(untested)
    if (!gap) continue
    const of = contracts[index] ? ` in ${quoted(contracts[index].action)}` : ''
    report.add('optional-field', site.path, {
      message: `${quoted(upTo(gap))} ${gap.kind === 'unknown' ? 'does not exist' : 'is optional'}${of}, and reading it when it is missing is an error.`,
      fix: `Test ${quoted(`has(${upTo(gap)})`)} first, or list it under \`required\`.`,
    })
  }
}

const testedSets = new WeakMap<Parsed, Set<string>>()

/** Testing `a.b.c` shows that the author has thought about `a.b` too. */
function testedIn(parsed: Parsed): Set<string> {
  const prefixes = (read: Read): string[] =>
    read.fields.map((_, at) => spelled({ ...read, fields: read.fields.slice(0, at + 1) }))
  const tested = testedSets.get(parsed) ?? new Set(parsed.tested.flatMap(prefixes))
  testedSets.set(parsed, tested)
  return tested
}

interface Rooted {
  readonly schema: JsonSchema | undefined
  /** What a `$ref` is resolved against, given the first field. */
  readonly rootFor?: (field: Field | undefined) => JsonSchema | undefined
}

function schemaOf(stream: StreamView, { root, action }: Read, contract: ContractView | undefined): Rooted {
  // A schema that lost a keyword to a format error says less than its author meant.
  const of = (owner: ContractView | undefined, key: 'args' | 'result'): JsonSchema | undefined =>
    owner && stream.analysis.intact([...owner.path, key]) ? owner.document[key] : undefined
  if (root === 'args' || root === 'result') return { schema: of(contract, root) }
  if (root === 'input' || root === 'output') {
    return { schema: stream.analysis.intact([...stream.path, root]) ? stream.document[root] : undefined }
  }
  if (root === 'response') return { schema: RESPONSES['mcp' in Object(contract?.document.executor) ? 'mcp' : 'http'] }
  if (root !== 'last()') return { schema: root === 'principal' ? PRINCIPAL : root === 'grant' ? GRANT : undefined }
  const step = stream.contracts.get(action ?? '')
  const properties = { args: of(step, 'args') ?? true, result: of(step, 'result') ?? true, principal: PRINCIPAL }
  return { schema: closed(properties), rootFor: (field) => (field === 'args' ? properties.args : properties.result) }
}

function gapsIn({ schema: start, rootFor }: Rooted, fields: readonly Field[]): Gap[] {
  const root = rootFor?.(fields[0]) ?? start ?? true
  const gaps: Gap[] = []
  let schema = start
  for (const [depth, field] of fields.entries()) {
    if (typeof schema === 'object' && !schema.properties) schema = referenced(schema, root) ?? schema
    if (typeof schema !== 'object') break
    if (field === null) {
      schema = schema.type === 'array' && !schema.prefixItems ? schema.items : undefined
      continue
    }
    const { properties: beside = {}, required = [], additionalProperties } = schema
    const composed = APPLICATORS.some((keyword) => keyword in (schema as SchemaObject))
    if (Object.hasOwn(beside, field)) {
      if (!composed && !required.includes(field)) gaps.push({ kind: 'optional', depth, beside })
      schema = beside[field]
      continue
    }
    const isClosed = (additionalProperties ?? (composed || schema.unevaluatedProperties)) === false
    if (isClosed) gaps.push({ kind: 'unknown', depth, beside })
    break
  }
  return gaps
}
