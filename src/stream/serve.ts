import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Call } from '../engine/commands'
import type { Reply } from '../engine/decide'
import type { Host } from './host'
import type { Answer, Envelope } from './protocol'

/** Answers a Worker's calls, waiting for whatever their replies promise. */
export async function serve(waking: Promise<Host>, envelope: Envelope): Promise<Answer> {
  const { epoch, fresh, calls, wait } = envelope
  try {
    const host = await waking
    host.directory.hear(epoch)
    const committed = await host.directory.use((directory) => {
      if (directory.tenant.epoch === epoch) return host.commit(directory, calls)
      // The Worker admitted these under older roles, so the engine must do that again.
      return fresh
        ? host.commit(
            directory,
            calls.map((call) => ({ ...call, admission: undefined })),
          )
        : undefined
    })
    if (!committed) return { stale: true }
    let { replies } = committed

    const proposes = calls.some(({ command }) => command.type === 'propose')

    if (proposes && (await finishes(committed.performed, wait?.seconds))) {
      const performed = new Set(committed.executions.map(({ step }) => step))
      const abridge = abridger()
      replies = []
      for (const [index, reply] of committed.replies.entries())
        replies.push(abridge(await refresh(host, calls[index], reply, performed)))
    }
    // Until they are sealed, the journal holds the payloads of a run that says it has been reset.
    if (committed.entries.some(({ receipt }) => receipt.type === 'run.ended')) {
      await host.sealer.seal().catch((error: unknown) => host.report('seal.failed', error))
    }
    return {
      replies: wait && !proposes && calls[0] && replies[0] ? [await hold(host, calls[0], replies[0], wait)] : replies,
    }
  } catch (error) {
    if (error instanceof Problem) return { replies: calls.map(() => ({ problem: error.data })) }
    throw error
  }
}

async function finishes(work: Promise<unknown>, seconds: number | undefined): Promise<boolean> {
  const done = work.then(() => true)
  if (seconds === undefined) return done
  const timer = new AbortController()
  const late = scheduler.wait(seconds * SECOND, timer).then(() => false)
  return Promise.race([done, late.catch(() => false)]).finally(() => timer.abort())
}

/** A batch's results together can pass what one call may carry. The Worker reads those that are left out. */
function abridger(): (reply: Reply) => Reply {
  let room = LIMITS.pageBytes
  return (reply) => {
    const step = stepIn(reply)
    if (!step || (step.result ?? null) === null) return reply
    if (room < 0) return { value: { ...step, result: undefined, content: undefined, abridged: true } }
    room -= JSON.stringify(step).length
    return reply
  }
}

const stepIn = (reply: Reply): StepView | undefined => ('value' in reply ? (reply.value as StepView) : undefined)

async function reread(host: Host, caller: Call['caller'], { run, id }: StepView): Promise<Reply> {
  const { replies } = await host.directory.use((directory) =>
    host.commit(directory, [{ caller, command: { type: 'getStep', run, step: id } }]),
  )
  return replies[0] as Reply
}

/** A step that the guard performs is answered as it finished. */
async function refresh(
  host: Host,
  call: Call | undefined,
  reply: Reply,
  performed: ReadonlySet<string>,
): Promise<Reply> {
  const step = stepIn(reply)
  return call && step && performed.has(step.id) ? reread(host, call.caller, step) : reply
}

async function hold(host: Host, { caller }: Call, first: Reply, wait: NonNullable<Envelope['wait']>): Promise<Reply> {
  const deadline = Date.now() + wait.seconds * SECOND
  const status = wait.status ?? stepIn(first)?.status
  // Listening starts before each read, so that no change can fall between the two.
  for (let step = stepIn(first), reply = first; ; step = stepIn(reply)) {
    if (!step || step.status !== status || Date.now() >= deadline || host.waiters.full) return reply
    const expiry = step.expires_at ? Date.parse(step.expires_at) : Infinity
    const changed = host.waiters.next(step.run, Math.max(1, Math.min(deadline, expiry) - Date.now()))
    reply = await reread(host, caller, step)
    if (stepIn(reply)?.status !== status) continue
    await changed
    reply = await reread(host, caller, step)
  }
}
