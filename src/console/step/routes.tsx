import { Hono } from 'hono'
import type { StepView } from '../../api/steps'
import { type Json, parseJson } from '../../base/json'
import { Problem } from '../../base/problem'
import { answerApproval, answerConfirmation, resolveStep, rollBackStep } from '../../service/operations/steps'
import { type ConsoleEnv, call, given, namesIn, type Visit } from '../context'
import { nextRequest } from '../inbox/load'
import { HOME, runPath, stepPath } from '../paths'
import { attempt, done, page } from '../respond'
import { isCurrent, loadStanding } from '../runs/load'
import { valueIn } from '../ui/schema-fields'
import { titled } from '../ui/words'
import { resultFields } from './actions'
import { mayEdit } from './answer'
import { draftIn, EditPage, editedArgs } from './edit'
import { type LoadedStep, loadStep } from './load'
import { StepPage } from './page'

const paramsOf = (c: Visit) => ({ run: c.req.param('run') ?? '', step: c.req.param('step') ?? '' })

async function load(c: Visit): Promise<LoadedStep> {
  const { run, step } = paramsOf(c)
  return loadStep(c, await loadStanding(c, run), step)
}

/** Says what came of an answer, and goes on to the next request unless this one needs a second look. */
async function answered(c: Visit, step: StepView, deed: string, isYes: boolean): Promise<Response> {
  if (isYes && step.status === 'denied')
    return done(c, stepPath(step), 'The guard checked the request again and denied it.')
  const waits = step.status === 'pending' ? ' It still waits for another answer.' : ''
  const next = await nextRequest(c, step)
  const onward = next ? ' This is the next request.' : ''
  return done(c, next ? stepPath(next) : HOME, `You ${deed} “${titled(step.action)}”.${waits}${onward}`)
}

/** Args never change under a step's id, and `rules` names the reasons that were on screen: that is what is approved. */
async function answer(c: Visit, decision: string | undefined, args?: Json): Promise<Response> {
  const { rules, comment, remember } = c.var.form
  const body = {
    decision,
    args,
    rules: namesIn(rules),
    remember: remember && decision === 'approve' ? true : undefined,
    comment: given(comment),
  }
  const step = await call(c, answerApproval, { params: paramsOf(c), body })
  if (decision === 'halt') return done(c, runPath(step.run), 'You rejected the request and halted its run.')
  if (decision === 'reject') return answered(c, step, 'rejected', false)
  return answered(c, step, args ? 'edited and approved' : 'approved', true)
}

/** Nothing if the form leaves the late result as it is, or there is none. */
async function resultIn(c: Visit): Promise<Json | undefined> {
  const pasted = given(c.var.form.result)
  if (pasted) return parseJson(pasted, () => true)
  const fields = resultFields(await load(c))
  const result = valueIn(fields, c.var.form)
  return result === fields.value ? undefined : result
}

const EDIT = 'Edit a request'

export const step = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const { run, step } = paramsOf(c)
    const standing = await loadStanding(c, run)
    if (isCurrent(c, standing)) return c.body(null, 204)
    try {
      const loaded = await loadStep(c, standing, step)
      return page(c, loaded.step.contract ? titled(loaded.step.action) : 'Step', <StepPage {...loaded} />)
    } catch (error) {
      // A webhook's link is often followed after the run is over.
      if (!(error instanceof Problem) || error.code !== 'step-erased') throw error
      return done(c, runPath(run), 'That step’s run has ended. This is its record.')
    }
  })
  .post('/answer', (c) => answer(c, c.var.form.decision))
  .post('/confirm', async (c) => {
    const { decision, remember, comment } = c.var.form
    const isYes = decision === 'confirm'
    const body = { decision, remember: remember && isYes ? true : undefined, comment: given(comment) }
    const step = await call(c, answerConfirmation, { params: paramsOf(c), body })
    return answered(c, step, isYes ? 'confirmed' : 'declined', isYes)
  })
  .get('/edit', async (c) => {
    const loaded = await load(c)
    if (!mayEdit(loaded, c.var.viewer)) return c.redirect(stepPath(loaded.step))
    return page(c, EDIT, <EditPage {...loaded} draft={draftIn(loaded, {})} />)
  })
  .post('/edit', async (c) => {
    const { form } = c.var
    const loaded = await load(c)
    const draft = draftIn(loaded, form)
    return attempt(
      c,
      EDIT,
      (problem) => <EditPage {...loaded} draft={draft} problem={problem} />,
      async () => {
        // Only what the review showed is approved.
        if (form.next === 'approve') return answer(c, 'edit', draft.args)
        const as = form.next === 'json' || form.next === 'review' ? form.next : 'fields'
        return page(c, EDIT, <EditPage {...loaded} draft={{ ...draft, as, args: editedArgs(loaded, draft, form) }} />)
      },
    )
  })
  .post('/resolve', async (c) => {
    const { outcome, release, comment } = c.var.form
    const result = outcome === 'verified' ? await resultIn(c) : undefined
    const body = { outcome, result, release: Boolean(release), comment: given(comment) }
    const step = await call(c, resolveStep, { params: paramsOf(c), body })
    return done(c, runPath(step.run), `“${titled(step.action)}” is settled as ${step.status}.`)
  })
  .post('/rollback', async (c) => {
    const undo = await call(c, rollBackStep, { params: paramsOf(c), body: { comment: given(c.var.form.comment) } })
    return done(c, runPath(undo.run), `The rollback, “${titled(undo.action)}”, is ${undo.status}.`)
  })
