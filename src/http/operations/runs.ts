import { z } from 'zod'
import { pageOf, pageQuery } from '../../api/common'
import * as api from '../../api/runs'
import { Problem } from '../../base/problem'
import type { Session } from '../../directory/change'
import { logsOf } from '../../directory/records'
import { place } from '../../engine/admit'
import { type Log, logName } from '../../engine/ids'
import { ask, callOf, unwrap } from '../../stream/client'
import { operation } from '../operation'
import { askRun, locate, logOf, logsIn, pagedAcross, streamOf, unlessStale } from '../routing'
import { sendCounted } from '../throttle'

async function logFor(session: Session, { stream: name, input = {} }: api.Opening): Promise<Log> {
  const { policy } = session.tenant
  if (policy === null) throw unlessStale(session, new Problem('no-policy', 'This tenant has no active policy.'))
  const stream = await streamOf(session, name, policy)
  if (!stream) throw unlessStale(session, new Problem('not-found', 'The active policy has no such stream.'))
  return { stream: stream.firstName, shard: place(stream, input).shard }
}

/** Another body could name another object, so a key is first bound to its body in the one object that it hashes to. */
async function pinKey(session: Session, target: Log): Promise<void> {
  if (!session.idempotency) return
  const logs = logsOf(session.tenant)
  const home = logs[Number.parseInt(session.idempotency.key.slice(0, 8), 16) % logs.length]
  if (home && logName(home) !== logName(target)) await ask(session, home, { type: 'pin' })
}

export const openRun = operation({
  method: 'POST',
  path: '/v1/runs',
  summary: 'Open a run',
  who: 'an opener',
  warm: true,
  body: api.opening,
  reply: api.runView,
  created: true,
  async handle(session, { body }) {
    const log = await logFor(session, body)
    const [reply] = await sendCounted(session, log, undefined, async () => {
      await pinKey(session, log)
      return [callOf(session, { type: 'open', ...body, origin: session.origin })]
    })
    return unwrap<api.RunView>(reply)
  },
})

export const listRuns = operation({
  method: 'GET',
  path: '/v1/runs',
  summary: 'List runs, newest first within each shard',
  who: 'anyone for their own; overseers for a stream',
  query: pageQuery.extend({ stream: z.string().optional(), status: api.runStatus.optional() }),
  reply: pageOf(api.runSummary),
  handle: async (session, { query }) =>
    pagedAcross(await logsIn(session, query.stream), query, (log, paging) =>
      ask(session, log, { type: 'listRuns', status: query.status, ...paging }),
    ),
})

export const getRun = operation({
  method: 'GET',
  path: '/v1/runs/{run}',
  summary: 'Read a run',
  who: 'members, overseers',
  warm: true,
  reply: api.runView,
  handle: (session, { params }) => askRun(session, { type: 'getRun', ...params }),
})

export const getRunContext = operation({
  method: 'GET',
  path: '/v1/runs/{run}/context',
  summary: "Read a live run's input, user messages and checklist",
  who: 'overseers',
  warm: true,
  reply: api.runContext,
  handle: (session, { params }) => askRun(session, { type: 'getContext', ...params }),
})

export const listContracts = operation({
  method: 'GET',
  path: '/v1/runs/{run}/contracts',
  summary: 'List the actions that the caller may propose, as tools',
  who: 'members, overseers',
  warm: true,
  reply: pageOf(api.contractView),
  handle: (session, { params }) => askRun(session, { type: 'listContracts', ...params }),
})

export const noteEvent = operation({
  method: 'POST',
  path: '/v1/runs/{run}/events',
  summary: "Add a user's message or a note to the run",
  who: 'members',
  warm: true,
  body: api.event,
  reply: api.eventReply,
  async handle(session, { params: { run }, body: event }) {
    const [reply] = await sendCounted(session, logOf(locate(session, run)), run, async () => [
      callOf(session, { type: 'event', run, event }),
    ])
    return unwrap<api.EventReply>(reply)
  },
})

export const completeRun = operation({
  method: 'POST',
  path: '/v1/runs/{run}/complete',
  summary: 'Ask to end the run as done',
  who: 'members',
  warm: true,
  body: api.completion,
  reply: api.completionReply,
  handle: (session, { params, body }) => askRun(session, { type: 'complete', ...params, ...body }),
})

const brake = <Type extends 'pause' | 'resume' | 'halt'>(type: Type, summary: string, who: string) =>
  operation({
    method: 'POST',
    path: `/v1/runs/{run}/${type}` as '/v1/runs/{run}/brake',
    summary,
    who,
    warm: true,
    body: api.brake,
    reply: api.runView,
    handle: (session, { params, body }) => askRun<'pause' | 'resume' | 'halt'>(session, { type, ...params, ...body }),
  })

export const pauseRun = brake('pause', 'Hold new proposals in a queue', 'a supervisor')
export const resumeRun = brake('resume', 'Decide the queue and go on', 'a supervisor')
export const haltRun = brake('halt', 'End the run now', 'a supervisor, its opener')

/** One log, and not the whole directory. */
const isDiverged = (error: unknown): boolean =>
  error instanceof Problem && error.code === 'log-diverged' && error.extra?.log !== undefined

export const listInbox = operation({
  method: 'GET',
  path: '/v1/inbox',
  summary: 'List what the caller may approve, claim, verify, resolve or review',
  who: 'anyone',
  warm: true,
  query: pageQuery.extend({ stream: z.string().optional(), kind: api.taskKind.optional() }),
  reply: pageOf(api.inboxItem),
  async handle(session, { query }) {
    const logs = await logsIn(session, query.stream)
    return pagedAcross(logs, query, (log, paging) =>
      ask(session, log, { type: 'inbox', kind: query.kind, ...paging }).catch((error: unknown) => {
        // Nothing can be done in a log that awaits recovery, and the work of the others must go on.
        if (logs.length > 1 && isDiverged(error)) return { items: [], cursor: null }
        throw error
      }),
    )
  },
})
