import { Hono } from 'hono'
import type { RunView } from '../../api/runs'
import type { Json } from '../../base/json'
import { parseRunId } from '../../engine/ids'
import { proofText } from '../../receipts/proof'
import { listInbox } from '../../service/operations/inbox'
import { reviewLesson } from '../../service/operations/memory'
import { getRunProof } from '../../service/operations/proofs'
import { haltRun, pauseRun, resumeRun } from '../../service/operations/runs'
import { type ConsoleEnv, call, each, given, type Visit } from '../context'
import { HOME, runPath } from '../paths'
import { done, page } from '../respond'
import { shortRun } from '../ui/words'
import { loadHistory } from './history'
import { RunsPage } from './list'
import { isCurrent, loadRun, loadStanding } from './load'
import { RunPage } from './page'
import { findRuns } from './search'

async function lessonToReview(c: Visit, { id, stream, status }: RunView): Promise<Json | undefined> {
  if (status !== 'completed') return undefined
  for await (const item of each(c, listInbox, { query: { stream, kind: 'review' } })) {
    if (item.run === id) return item.lesson
  }
  return undefined
}

const BRAKES = { pause: pauseRun, resume: resumeRun, halt: haltRun }

export const runs = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const find = given(c.req.query('find'))
    if (find && parseRunId(find)) return c.redirect(runPath(find))
    return page(c, 'Runs', <RunsPage {...(await findRuns(c))} filter={c.req.query()} />)
  })
  .get('/:run', async (c) => {
    const standing = await loadStanding(c, c.req.param('run'))
    if (isCurrent(c, standing)) return c.body(null, 204)
    const loaded = await loadRun(c, standing)
    const number = Math.max(1, Number.parseInt(c.req.query('page') ?? '', 10) || 1)
    const [history, lesson] = await Promise.all([loadHistory(c, loaded, number), lessonToReview(c, loaded.run)])
    return page(c, `Run ${shortRun(loaded.run.id)}`, <RunPage {...loaded} history={history} lesson={lesson} />)
  })
  .get('/:run/proof', async (c) => {
    const params = c.req.param()
    const proof = await call(c, getRunProof, { params, query: { payloads: c.req.query('payloads') } })
    // The run exists, so its id is one that the guard made, and is safe in a header.
    return c.body(proofText(proof), 200, {
      'content-type': 'application/json',
      'content-disposition': `attachment; filename="${params.run}.proof.json"`,
    })
  })
  .post('/:run/lesson', async (c) => {
    const body = { decision: c.var.form.decision, comment: given(c.var.form.comment) }
    const { status } = await call(c, reviewLesson, { params: c.req.param(), body })
    return done(c, HOME, `You ${status} the lesson.`)
  })

for (const [name, operation] of Object.entries(BRAKES)) {
  runs.post(`/:run/${name}`, async (c) => {
    const params = { run: c.req.param('run') }
    const run = await call<(typeof operation)['route']>(c, operation, {
      params,
      body: { comment: given(c.var.form.comment) },
    })
    return done(c, runPath(run.id), `The run is ${run.status}.`)
  })
}
