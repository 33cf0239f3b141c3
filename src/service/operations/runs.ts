import { ROUTES } from '../../api/routes'
import type * as api from '../../api/runs'
import { sha256 } from '../../base/hash'
import { Problem } from '../../base/problem'
import { logsOf } from '../../directory/records/tenant'
import { place } from '../../engine/admit'
import { type Log, logName } from '../../engine/ids'
import { unwrap } from '../../stream/protocol'
import { operation } from '../operation'
import { mergedAcross } from '../paging'
import { askRun, locate, logOf, logsIn, streamOf } from '../routing'
import type { Session } from '../session'
import { confirmed } from '../session'
import { ask, callOf } from '../streams'
import { sendCounted } from '../throttle'

async function logFor(session: Session, { stream: name, input = {}, parent }: api.Opening): Promise<Log> {
  if (parent !== undefined) return logOf(await locate(session, parent))
  const stream = await confirmed(session, () => streamOf(session, name, session.tenant.policy))
  if (session.tenant.policy === null) throw new Problem('no-policy', 'This tenant has no active policy.')
  if (!stream) throw new Problem('not-found', 'The active policy has no such stream.')
  return { stream: stream.firstName, shard: place(stream, input).shard }
}

/** Another body could name another object, so a key is first bound to its body in the one object that it hashes to. */
async function pinKey(session: Session, target: Log): Promise<void> {
  if (!session.idempotency) return
  const logs = logsOf(session.tenant)
  const home = logs[Number.parseInt(session.idempotency.key.slice(0, 8), 16) % logs.length]
  if (home && logName(home) !== logName(target)) await ask(session, home, { type: 'pin' })
}

export const openRun = operation(ROUTES.openRun, async (session, { body }) => {
  const log = await logFor(session, body)
  // A key can be a user's name or a client's session id, so not even a payload keeps it.
  const conversation = body.conversation && sha256(body.conversation)
  const [reply] = await sendCounted(session, log, undefined, async () => {
    await pinKey(session, log)
    return [callOf(session, { type: 'open', ...body, conversation, origin: session.origin })]
  })
  return unwrap<api.RunView>(reply)
})

export const listRuns = operation(ROUTES.listRuns, async (session, { query: { stream, cursor, limit, ...filter } }) =>
  mergedAcross(await logsIn(session, stream), { cursor, limit }, (log, paging) =>
    ask(session, log, { type: 'listRuns', ...filter, ...paging }),
  ),
)

export const getRun = operation(ROUTES.getRun, (session, { params }) => askRun(session, { type: 'getRun', ...params }))

export const getRunContext = operation(ROUTES.getRunContext, (session, { params }) =>
  askRun(session, { type: 'getContext', ...params }),
)

export const listContracts = operation(ROUTES.listContracts, (session, { params }) =>
  askRun(session, { type: 'listContracts', ...params }),
)

export const noteEvent = operation(ROUTES.noteEvent, async (session, { params: { run }, body: event }) => {
  const [reply] = await sendCounted(session, logOf(await locate(session, run)), run, async () => [
    callOf(session, { type: 'event', run, event }),
  ])
  return unwrap<api.EventReply>(reply)
})

export const completeRun = operation(ROUTES.completeRun, (session, { params, body }) =>
  askRun(session, { type: 'complete', ...params, ...body }),
)

export const pauseRun = operation(ROUTES.pauseRun, (session, { params, body }) =>
  askRun(session, { type: 'pause', ...params, ...body }),
)

export const resumeRun = operation(ROUTES.resumeRun, (session, { params, body }) =>
  askRun(session, { type: 'resume', ...params, ...body }),
)

export const haltRun = operation(ROUTES.haltRun, (session, { params, body }) =>
  askRun(session, { type: 'halt', ...params, ...body }),
)

export const getAbilities = operation(ROUTES.getAbilities, (session, { params }) =>
  askRun(session, { type: 'getAbilities', ...params }),
)
