import { SECOND } from '../base/duration'
import { isLongerThan, type Json, type JsonObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import { type HttpExecutor, type McpExecutor, RESERVED_HEADER } from '../policy/format'
import { callHttp } from './http'
import type { Outcome } from './outcome'
import type { Network } from './request'
import { mayGoTo, type Secret, withoutSecret } from './secret'

export type { Outcome }

interface UpstreamCall {
  readonly executor: { http: HttpExecutor } | { mcp: McpExecutor }
  readonly action: string
  /** The step's id, which the upstream receives as `Idempotency-Key`. */
  readonly step: string
  readonly args: JsonObject
  readonly secret: Secret | undefined
  /** Milliseconds, of which at most `LIMITS.upstreamSeconds` are used. */
  readonly timeout: number
}

/** Performs a step upstream. It never throws and never tries twice. */
export async function execute(call: UpstreamCall, network: Network): Promise<Outcome> {
  const outcome = await attempt(call, network).catch((error): Outcome => ({ error: messageOf(error) }))
  const clean = <Value extends Json>(value: Value): Value =>
    call.secret ? withoutSecret(value, call.secret.value.trim()) : value
  // Cut only after cleaning, or the cut could leave a part of the secret that no longer matches.
  const brief = (text: string): string => clean(text).slice(0, LIMITS.messageLength).toWellFormed()
  const { result = null, content, doubt, error, unknown } = outcome
  if (error !== undefined) return { error: brief(error) }
  if (unknown !== undefined) return { unknown: brief(unknown) }
  const cleaned = { result: clean(result), content: content && clean(content), doubt: doubt && brief(doubt) }
  // Escapes can make a result several times larger than its reply.
  if (!isLongerThan(JSON.stringify([call.args, cleaned]), LIMITS.stepBytes)) return cleaned
  return { unknown: `As JSON, the args and the reply are larger than a step's limit of ${LIMITS.stepBytes} bytes.` }
}

/** Throws only if the action was not sent. */
async function attempt(call: UpstreamCall, { allowLoopback }: Network): Promise<Outcome> {
  const { executor, args } = call
  const target = 'http' in executor ? executor.http : executor.mcp
  const problem = urlProblem(target.url, allowLoopback)
  if (problem) throw new Error(problem)

  const headers = { 'idempotency-key': call.step, ...credential(target, call.secret) }
  const timeout = Math.min(call.timeout, LIMITS.upstreamSeconds * SECOND)
  const bounds = { allowLoopback, timeout, maxBytes: LIMITS.upstreamReplyBytes }
  if ('http' in executor) return callHttp(executor.http, args, headers, bounds)

  // The MCP library builds its schemas as it loads, which a Worker that never calls a tool should not pay for.
  const { callMcp } = await import('./mcp')
  return callMcp({ url: target.url, tool: executor.mcp.tool ?? call.action }, args, headers, bounds)
}

function credential({ url, secret: name, header }: HttpExecutor, secret: Secret | undefined): Record<string, string> {
  if (name === undefined) return {}
  if (!secret) throw new Error(`The secret "${name}" is not stored. An admin adds it with PUT /v1/secrets/${name}.`)
  if (!mayGoTo(secret, url)) throw new Error(`The secret "${name}" is bound to another origin than the executor's.`)
  const value = secret.value.trim()
  if (!/^[ -~]+$/.test(value)) throw new Error(`The secret "${name}" is not printable ASCII, as a header must be.`)
  if (header === undefined) return { authorization: `Bearer ${value}` }
  if (RESERVED_HEADER.test(header)) throw new Error(`The header ${header} cannot carry a secret.`)
  return { [header]: value }
}
