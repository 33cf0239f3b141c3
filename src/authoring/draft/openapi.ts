import { isObject, type Json, type JsonObject } from '../../base/json'
import { messageOf, Problem } from '../../base/problem'
import type { HttpExecutor } from '../../policy/format'
import { urlVariables } from '../../policy/url-template'
import { firstSentence, type LookUp, resolved, SchemaConverter } from './openapi-schema'
import type { Tool, ToolList } from './tools'

export interface OpenApiOptions {
  /** Operation ids. Default: all. */
  readonly operations?: readonly string[] | undefined
  /** In place of the document's `servers`. */
  readonly baseUrl?: string | undefined
  readonly secret?: string | undefined
  /** Whether each arg keeps its description. */
  readonly describes?: boolean
}

const METHODS = ['get', 'put', 'post', 'delete', 'patch', 'head', 'options', 'trace']

const membersOf = (value: Json | undefined): [string, Json][] => (isObject(value) ? Object.entries(value) : [])
const itemsOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : [])

/** An OpenAPI 3.0 or 3.1 document's operations, as tools that the guard calls over HTTP. */
export function readOpenApi(document: Json, lookUp: LookUp, options: OpenApiOptions = {}): ToolList {
  if (!isObject(document) || !/^3(?:\.[01]|$)/.test(String(document.openapi)))
    throw new Problem('invalid', 'Expected an OpenAPI 3.0 or 3.1 document. Convert a Swagger 2 file first.')
  const tools: Tool[] = []
  const skipped: string[] = []
  const unfound = new Set(options.operations)

  function attempt(name: string, work: () => void): void {
    try {
      work()
    } catch (error) {
      skipped.push(`${name}: ${messageOf(error)}`)
    }
  }

  for (const [path, written] of membersOf(document.paths)) {
    attempt(path, () => {
      const item = resolved(written, lookUp)
      for (const [method, operation] of Object.entries(item)) {
        if (!METHODS.includes(method) || !isObject(operation)) continue
        const name = typeof operation.operationId === 'string' ? operation.operationId : `${method} ${path}`
        if (options.operations && !unfound.delete(name)) continue
        const parameters = [...itemsOf(item.parameters), ...itemsOf(operation.parameters)]
        const inherited = { servers: item.servers ?? document.servers ?? [], security: document.security ?? [] }
        const whole = { ...inherited, ...operation, parameters }
        attempt(name, () => tools.push({ name, ...toolOf(document, lookUp, options, method, path, whole) }))
      }
    })
  }
  if (unfound.size > 0) throw new Problem('invalid', `The document has no operation ${[...unfound].join(', ')}.`)
  return { tools, skipped }
}

/** The parts of a contract, as an operation's parameters and body add to them. */
interface Parts {
  readonly properties: Map<string, Json>
  readonly required: string[]
  readonly query: string[]
  readonly headers: Record<string, string>
  readonly notes: string[]
}

function toolOf(
  document: JsonObject,
  lookUp: LookUp,
  { baseUrl, secret, describes = true }: OpenApiOptions,
  verb: string,
  path: string,
  operation: JsonObject,
): Omit<Tool, 'name'> {
  const method = verb.toUpperCase() as NonNullable<HttpExecutor['method']>
  if (METHODS.indexOf(verb) > METHODS.indexOf('patch')) throw new Error(`the guard does not send ${method}`)
  const schemas = new SchemaConverter(lookUp, describes)
  const parts: Parts = { properties: new Map(), required: [], query: [], headers: {}, notes: [] }
  // An operation's own parameter replaces its path's.
  const parameters = itemsOf(operation.parameters).map((each) => resolved(each, lookUp))
  for (const parameter of new Map(parameters.map((each) => [`${each.in} ${each.name}`, each])).values())
    addParameter(parts, parameter, schemas, lookUp)
  const body = method === 'GET' ? {} : addBody(parts, resolved(operation.requestBody, lookUp), schemas, lookUp)

  const { properties, required, query, headers, notes } = parts
  const [route = ''] = path.split('#')
  const template = query.length > 0 ? `{${route.includes('?') ? '&' : '?'}${query.join(',')}}` : ''
  const url = (baseUrl ?? serverOf(operation)).replace(/\/+$/, '') + route + template
  const undeclared = urlVariables(url).find(({ name }) => !properties.has(name))
  if (undeclared) throw new Error(`its path names ${undeclared.name}, which is not one of its parameters`)
  const credential = secret && { secret, ...keyHeaderOf(document, operation, lookUp) }
  return {
    description: firstSentence(operation.summary ?? operation.description),
    schema: {
      type: 'object',
      ...(required.length > 0 && { required }),
      ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
      additionalProperties: false,
      ...(Object.keys(schemas.defs).length > 0 && { $defs: schemas.defs }),
    },
    http: { method, url, ...body, ...(Object.keys(headers).length > 0 && { headers }), ...credential },
    notes,
  }
}

function addParameter(parts: Parts, parameter: JsonObject, schemas: SchemaConverter, lookUp: LookUp): void {
  const name = String(parameter.name)
  const isRequired = parameter.required === true || parameter.in === 'path'
  const schema = resolved(parameter.schema, lookUp)
  const leaveOut = (cause: string): void => {
    if (isRequired) throw new Error(`it needs the ${parameter.in} parameter ${name}, ${cause}`)
    parts.notes.push(`Left out: the ${parameter.in} parameter ${name}, ${cause}.`)
  }

  if (parameter.in === 'header' || parameter.in === 'cookie') {
    if (/^(?:accept|content-type|authorization|idempotency-key)$/i.test(name)) return
    const fixed =
      schema.const ?? schema.default ?? (itemsOf(schema.enum).length === 1 ? itemsOf(schema.enum)[0] : undefined)
    if (isRequired && parameter.in === 'header' && fixed !== undefined) parts.headers[name] = String(fixed)
    else leaveOut('and args cannot set a header')
    return
  }
  const { style = 'form', explode = style === 'form' } = parameter
  const isList = [schema.type].flat().includes('array')
  const isMap = [schema, isList ? resolved(schema.items, lookUp) : {}].some(({ type }) => type === 'object')
  const isPlain = parameter.in === 'path' ? (parameter.style ?? 'simple') === 'simple' : style === 'form' || !isList
  if (parameter.content || isMap || !isPlain) leaveOut('whose style a URL template cannot write')
  else if (parts.properties.has(name)) leaveOut('whose name another parameter has')
  else {
    const converted = schemas.convert(parameter.schema)
    parts.properties.set(name, { ...schemas.described(parameter.description), ...(isObject(converted) && converted) })
    if (isRequired) parts.required.push(name)
    if (parameter.in === 'query')
      parts.query.push(schema.type !== 'string' && explode && (isList || !schema.type) ? `${name}*` : name)
  }
}

const FORM = 'application/x-www-form-urlencoded'
const PLAIN_OBJECT = ['type', 'properties', 'required', 'description', 'additionalProperties', 'default']

/** A plain object's members become args beside the parameters. Any other body is one arg. */
function addBody(
  parts: Parts,
  { content, required: isRequired }: JsonObject,
  schemas: SchemaConverter,
  lookUp: LookUp,
): Pick<HttpExecutor, 'encoding' | 'body'> {
  const offered = membersOf(content)
  const [type, media] =
    offered.find(([type]) => /^application\/(?:.*\+)?json\b|^\*\/\*$/.test(type)) ??
    offered.find(([type]) => type.startsWith(FORM)) ??
    []
  if (offered.length === 0) return { body: 'null' }
  if (!type) throw new Error(`its body is ${offered.map(([type]) => type).join(' or ')}, and not JSON or a form`)
  if (type.includes('+json')) parts.headers['Content-Type'] = type
  const encoding = type.startsWith(FORM) ? ({ encoding: 'form' } as const) : {}
  const schema = schemas.convert(resolved(resolved(media, lookUp).schema, lookUp))

  const members = isObject(schema) ? membersOf(schema.properties) : []
  const isPlain =
    isObject(schema) &&
    [schema.type ?? 'object'].flat().includes('object') &&
    Object.keys(schema).every((keyword) => PLAIN_OBJECT.includes(keyword)) &&
    !isObject(schema.additionalProperties) &&
    itemsOf(schema.required).every((name) => members.some(([member]) => member === name)) &&
    members.every(([name]) => !parts.properties.has(name))
  if (isPlain && (members.length > 0 || schema.additionalProperties === false)) {
    for (const [name, member] of members) parts.properties.set(name, member)
    parts.required.push(...itemsOf(schema.required).map(String))
    return encoding
  }
  const name = parts.properties.has('body') ? 'request_body' : 'body'
  parts.properties.set(name, schema)
  if (isRequired) parts.required.push(name)
  return { ...encoding, body: isRequired ? `args.${name}` : `has(args.${name}) ? args.${name} : null` }
}

function serverOf({ servers }: JsonObject): string {
  const [server] = itemsOf(servers)
  const { url = '', variables } = isObject(server) ? server : {}
  const defaults = new Map(membersOf(variables).map(([name, each]) => [name, isObject(each) && each.default]))
  const filled = String(url).replace(/\{(.*?)\}/g, (whole, name) => String(defaults.get(name) || whole))
  if (!/^https?:\/\/[^{]+$/.test(filled)) throw new Error('the document gives no whole URL for it. Pass --base-url')
  return filled
}

/** Where the operation's first way to sign in is an API key in a header of its own. */
function keyHeaderOf({ components }: JsonObject, { security }: JsonObject, lookUp: LookUp): { header?: string } {
  const [[name = ''] = []] = membersOf(itemsOf(security)[0])
  const schemes = resolved(components, lookUp).securitySchemes
  const scheme = resolved(isObject(schemes) ? schemes[name] : undefined, lookUp)
  if (scheme.type !== 'apiKey') return {}
  if (scheme.in !== 'header')
    throw new Error(`its key goes in the ${scheme.in}, and the guard sends secrets only in headers`)
  return { header: String(scheme.name) }
}
