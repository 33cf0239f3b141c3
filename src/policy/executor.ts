import { isObject, type Json, type JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { compileExpression, type Variable } from './cel/expression'
import { splitTemplate } from './cel/syntax'
import { fromJson, toJson } from './cel/values'
import type { Executor, HttpExecutor, McpExecutor } from './format'
import { expandUrl, urlVariables } from './url-template'
import { Meter } from './work'

// What an executor's keys make of a step. Pure, so `interlock try` shows the very request that the guard would send.

/** An executor for which the guard itself makes the call. */
export type Upstream = { readonly http: HttpExecutor } | { readonly mcp: McpExecutor }

export const targetOf = (upstream: Upstream): HttpExecutor & McpExecutor =>
  'http' in upstream ? upstream.http : upstream.mcp

/** Only then is the run's input kept with a call, or with a rollback that is on offer. */
export function readsInput(executor: Executor): boolean {
  if (executor === 'self' || 'role' in executor) return false
  const { secret, body } = targetOf(executor)
  return /\binput\b/.test(`${secret} ${body}`)
}

export type Bindings = Partial<Record<Extract<Variable, 'args' | 'input' | 'response'>, Json | undefined>>

/** Throws an error that names the executor's `key`. */
export function evaluate(key: string, source: string, bindings: Bindings): Json {
  const meter = new Meter()
  const read = (name: Variable): ReturnType<typeof fromJson> | undefined => {
    const value = bindings[name as keyof Bindings]
    return value === undefined ? undefined : fromJson(value)
  }
  try {
    return toJson(compileExpression(source).evaluate({ meter, read }), meter)
  } catch (error) {
    throw new Error(`The executor's \`${key}\` could not be worked out: ${messageOf(error)}.`)
  }
}

export function secretNameOf({ secret }: Pick<HttpExecutor, 'secret'>, input: Json | undefined): string | undefined {
  if (secret === undefined) return undefined
  const parts = splitTemplate(secret).map((part, index) => (index % 2 ? evaluate('secret', part, { input }) : part))
  // An empty part would name another secret, perhaps the tenant's own.
  if (parts.some((part, index) => index % 2 && (part === '' || typeof part === 'object')))
    throw new Error("The executor's `secret` needs text or a number from the run's input.")
  return parts.join('')
}

/** Without the secret and the step's id, which are added as it leaves. */
export interface HttpRequest {
  readonly method: string
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly body?: string
}

const CONTENT_TYPES = { json: 'application/json', form: 'application/x-www-form-urlencoded' }

/** Throws if these args make no request. */
export function httpRequestOf(executor: HttpExecutor, args: JsonObject, input: Json | undefined): HttpRequest {
  const { method = 'POST', encoding = 'json' } = executor
  const url = expandUrl(executor.url, args)
  const inUrl = new Set(urlVariables(executor.url).map(({ name }) => name))
  const rest = Object.fromEntries(Object.entries(args).filter(([name]) => !inUrl.has(name)))
  const headers = Object.fromEntries(
    Object.entries(executor.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  )
  if (method === 'GET')
    return { method, url: withQuery(url, encoding === 'form' ? formOf(rest) : queryOf(rest)), headers }

  const isBare = method === 'DELETE' && inUrl.size > 0 && Object.keys(rest).length === 0
  const value = executor.body === undefined ? (isBare ? null : rest) : evaluate('body', executor.body, { args, input })
  if (value === null) return { method, url: url.href, headers }
  const body = encoding === 'form' ? formOf(value) : JSON.stringify(value)
  return { method, url: url.href, headers: { 'content-type': CONTENT_TYPES[encoding], ...headers }, body }
}

function withQuery(url: URL, query: string): string {
  // Many servers take the last of two values, which would let an agent override the policy's.
  const stem = (name: string): string => name.replace(/\[.*/s, '')
  const fixed = [...url.searchParams.keys()]
  for (const name of new URLSearchParams(query).keys()) {
    const clash = fixed.find((other) => other === name || other === stem(name) || stem(other) === name)
    if (clash !== undefined) throw new Error(`The executor's URL already sets "${clash}". Leave it out.`)
  }
  url.search = [url.search, query].filter(Boolean).join('&')
  return url.href
}

/** A list repeats its name, and whatever is not a string is written as JSON. */
function queryOf(args: JsonObject): string {
  const pairs = Object.entries(args).flatMap(([name, value]) =>
    [value].flat().map((item): [string, string] => [name, typeof item === 'string' ? item : JSON.stringify(item)]),
  )
  return String(new URLSearchParams(pairs))
}

/** Nested values are written as `a[b][0]=1`, and null as an empty value. */
function formOf(value: Json): string {
  if (!isObject(value)) throw new Error('A form body must be a map.')
  return pairsOf(value).join('&')
}

function pairsOf(value: Json, path?: string): string[] {
  if (typeof value !== 'object' || value === null) return [`${formText(path ?? '')}=${formText(String(value ?? ''))}`]
  return Object.entries(value).flatMap(([key, member]) => {
    // The upstream would read it as a path, to a member that no rule has seen.
    if (/^$|[[\]]/.test(key)) throw new Error(`A form cannot carry the key "${key}".`)
    return pairsOf(member, path === undefined ? key : `${path}[${key}]`)
  })
}

const formText = (text: string): string =>
  encodeURIComponent(text)
    .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replace(/%5[BD]/g, decodeURIComponent)

/** Why these args cannot stand in an executor's URL. Known before anyone is asked to approve them. */
export function urlMisfit({ executor }: { executor: Executor }, args: JsonObject): string | undefined {
  if (executor === 'self' || !('http' in executor) || !executor.http.url.includes('{')) return undefined
  try {
    expandUrl(executor.http.url, args)
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}
