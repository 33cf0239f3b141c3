import { SECOND } from '../base/duration'
import { isLongerThan, type Json } from '../base/json'
import { LIMITS } from '../base/limits'
import { messageOf } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import type { Execution, Outcome, Postponement, Progress } from '../engine/upstream'
import { httpRequestOf, secretNameOf, targetOf } from '../policy/executor'
import { RESERVED_HEADER } from '../policy/format'
import { type Attempt, followUp } from './attempt'
import { callHttp } from './http'
import type { Network } from './request'
import { mayGoTo, type Secret, withoutSecret } from './secret'

export interface Reach extends Network {
  /** A stored secret. `rejected` is a token of it that an upstream has just refused. */
  secret(name: string, rejected?: string): Promise<Secret | undefined>
  /** Why the request must not leave after all. Asked last, since a secret can take long to get. */
  brake(): Promise<string | undefined>
}

/** Makes one attempt at a step, and says what came of it or when to make the next. It never throws. */
export async function execute(execution: Execution, reach: Reach): Promise<Outcome | Postponement> {
  const { executor, args, input, timeout } = execution
  const target = targetOf(executor)
  const progress = execution.progress ?? { sends: 0, deadline: Date.now() + timeout }
  const hidden: string[] = []

  async function send(name: string | undefined, rejected?: string): Promise<Attempt> {
    const secret = name === undefined ? undefined : await reach.secret(name, rejected)
    if (secret) hidden.push(secret.value, ...(secret.sources ?? []))
    const headers = name === undefined ? {} : credentialHeader(target, name, secret)
    const isLate = !progress.poll && Date.now() >= progress.deadline
    const brake = (await reach.brake()) ?? (isLate && 'Its time ran out first')
    if (brake) return braked(brake, progress)
    const attempt = await call(execution, progress, headers, reach)
    // A token can be withdrawn before its time, and a 401 says that nothing was done.
    return attempt.status === 401 && secret?.kind === 'oauth' && !rejected ? send(name, secret.value) : attempt
  }

  const attempt = await Promise.resolve()
    .then(() => send(secretNameOf(target, input)))
    .catch((error: unknown): Attempt => unsent(messageOf(error), progress))
  const next = followUp(attempt, progress, target.idempotent === true, Date.now())
  const clean = <Value extends Json>(value: Value): Value => hidden.reduce(withoutSecret, value)
  if ('at' in next)
    return { ...next, progress: { ...next.progress, poll: next.progress.poll && clean(next.progress.poll) } }

  // Cut only after cleaning, or the cut could leave a part of the secret that no longer matches.
  const brief = (text: string): string => clean(text).slice(0, LIMITS.messageLength).toWellFormed()
  const { result = null, content, doubt, error, unknown } = next
  if (error !== undefined) return { error: brief(error) }
  if (unknown !== undefined) return { unknown: brief(unknown) }
  const cleaned = { result: clean(result), content: content && clean(content), doubt: doubt && brief(doubt) }
  // Escapes can make a result several times larger than its reply.
  if (!isLongerThan(JSON.stringify([args, cleaned]), LIMITS.stepBytes)) return cleaned
  return { unknown: `As JSON, the args and the reply are larger than a step's limit of ${LIMITS.stepBytes} bytes.` }
}

const braked = (cause: string, { unclear }: Progress): Attempt =>
  unclear
    ? { unknown: `${cause}, with no clear answer yet.`, final: true }
    : { error: `${cause}, so nothing was sent.` }

/** A poll that could not leave is simply made again. */
const unsent = (cause: string, { poll }: Progress): Attempt =>
  poll ? { unknown: cause, poll: { url: poll, every: 5 * SECOND } } : { error: `Nothing was sent. ${cause}` }

/** Throws only if nothing was sent. */
async function call(
  { executor, action, step, args, input }: Execution,
  { deadline, poll }: Progress,
  credential: Record<string, string>,
  { allowLoopback }: Network,
): Promise<Attempt> {
  const timeout =
    Math.ceil(Math.max(SECOND / 10, Math.min(deadline - Date.now(), LIMITS.upstreamSeconds * SECOND)) / 100) * 100
  const bounds = { allowLoopback, timeout, maxBytes: LIMITS.upstreamReplyBytes }
  const own = { ...credential, 'idempotency-key': step }
  const problem = urlProblem(targetOf(executor).url, allowLoopback)
  if (problem) throw new Error(problem)

  if ('mcp' in executor) {
    // The MCP library builds its schemas as it loads, which a Worker that never calls a tool should not pay for.
    const { callMcp } = await import('./mcp')
    return callMcp({ ...executor.mcp, tool: executor.mcp.tool ?? action }, args, own, bounds)
  }
  const request = httpRequestOf(executor.http, args, input)
  if (!poll)
    return callHttp(executor.http, args, { ...request, headers: { ...request.headers, ...own } }, false, bounds)
  const { 'content-type': _, ...headers } = request.headers
  return callHttp(
    executor.http,
    args,
    { method: 'GET', url: poll, headers: { ...headers, ...credential } },
    true,
    bounds,
  )
}

export function credentialHeader(
  { url, header }: { url: string; header?: string | undefined },
  name: string,
  secret: Secret | undefined,
): Record<string, string> {
  if (!secret) throw new Error(`The secret "${name}" is not stored. An admin adds it with PUT /v1/secrets/${name}.`)
  if (!mayGoTo(secret, url)) throw new Error(`The secret "${name}" is bound to another origin than the executor's.`)
  const { value, kind } = secret
  if (!/^[ -~]+$/.test(value)) throw new Error(`The secret "${name}" is not printable ASCII, as a header must be.`)
  if (header !== undefined && RESERVED_HEADER.test(header))
    throw new Error(`The header ${header} cannot carry a secret.`)
  if (kind === 'basic') return { [header?.toLowerCase() ?? 'authorization']: `Basic ${value}` }
  return header === undefined ? { authorization: `Bearer ${value}` } : { [header.toLowerCase()]: value }
}
