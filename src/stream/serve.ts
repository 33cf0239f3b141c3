import type { Page } from '../api/common'
import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import type { Call } from '../engine/commands'
import type { Reply } from '../engine/decide'
import type { Host } from './host'
import type { Committed } from './pipeline'
import type { Answer, Envelope } from './protocol'
import { reinstateRun, retiredRunOf } from './retirement'

/** Submits a Worker's calls, and waits for whatever their replies promise. */
export async function serve(host: Host, { epoch, fresh, calls, wait }: Envelope): Promise<Answer> {
  host.directory.hear(epoch)
  const retired = retiredRunOf(host, calls[0])
  if (retired) await reinstateRun(host, retired)
  const committed = await host.pipeline.submit((tenant) => {
    if (tenant.epoch === epoch) return calls
    // The Worker admitted these under older roles. It must authenticate again, unless it just has.
    return fresh ? calls.map((call) => ({ ...call, admission: undefined })) : []
  })
  if (committed.tenant.epoch !== epoch && !fresh) return { stale: true }

  const proposes = calls.some(({ command }) => command.type === 'propose')
  const finished = proposes && (await finishes(committed.performed, wait?.seconds))
  const replies = finished ? await withOutcomes(host, calls, committed) : committed.replies
  // Until they are sealed, the journal holds the payloads of a run that says it has been reset.
  if (committed.entries.some(({ receipt }) => receipt.type === 'run.ended'))
    await host.sealer.seal().catch((error: unknown) => host.report('seal.failed', error))
  const [call, reply] = [calls[0], replies[0]]
  if (call?.command.type === 'inbox' && isEmptyPage(reply)) await host.listing.prune()
  return { replies: wait && !proposes && call && reply ? [await longPoll(host, call, reply, wait)] : replies }
}

const isEmptyPage = (reply: Reply | undefined): boolean =>
  !!reply && 'value' in reply && (reply.value as Page<unknown>).items.length === 0

async function finishes(work: Promise<unknown>, seconds: number | undefined): Promise<boolean> {
  const done = work.then(() => true)
  if (seconds === undefined) return done
  const timer = new AbortController()
  const late = scheduler.wait(seconds * SECOND, timer).then(() => false)
  return Promise.race([done, late.catch(() => false)]).finally(() => timer.abort())
}

const stepIn = (reply: Reply): StepView | undefined => ('value' in reply ? (reply.value as StepView) : undefined)

async function reread(host: Host, { caller }: Call, { run, id }: StepView): Promise<Reply> {
  const { replies } = await host.pipeline.submit([{ caller, command: { type: 'getStep', run, step: id } }])
  return replies[0] as Reply
}

/** Answers each step that the guard has performed as it finished. */
async function withOutcomes(host: Host, calls: readonly Call[], committed: Committed): Promise<Reply[]> {
  const replies: Reply[] = []
  let room: number = LIMITS.pageBytes
  for (const [index, first] of committed.replies.entries()) {
    const proposed = stepIn(first)
    const performed = proposed && committed.executions.some(({ step }) => step === proposed.id)
    const reply = performed ? await reread(host, calls[index] as Call, proposed) : first
    const step = stepIn(reply)
    const hasResult = (step?.result ?? null) !== null
    // A batch's results together can pass what one call may carry. The Worker reads those that are left out.
    const abridged = hasResult && room < 0
    replies.push(abridged ? { value: { ...step, result: undefined, content: undefined, abridged } } : reply)
    if (hasResult && !abridged) room -= JSON.stringify(step).length
  }
  return replies
}

/** Holds the reply to a `getStep` until the step leaves its status, or the wait is over. */
async function longPoll(host: Host, call: Call, first: Reply, wait: NonNullable<Envelope['wait']>): Promise<Reply> {
  const deadline = Date.now() + wait.seconds * SECOND
  const status = wait.status ?? stepIn(first)?.status
  // Listening starts before each read, so that no change can fall between the two.
  for (let step = stepIn(first), reply = first; ; step = stepIn(reply)) {
    if (!step || step.status !== status || Date.now() >= deadline || host.waiters.full) return reply
    const expiry = step.expires_at ? Date.parse(step.expires_at) : Infinity
    const changed = host.waiters.next(step.run, Math.max(1, Math.min(deadline, expiry) - Date.now()))
    reply = await reread(host, call, step)
    if (stepIn(reply)?.status !== status) continue
    await changed
    reply = await reread(host, call, step)
  }
}
