import { Hono } from 'hono'
import type { StepStatus, StepView } from '../../api/steps'
import { parseJson } from '../../base/json'
import { Problem } from '../../base/problem'
import { answerApproval, getStep, resolveStep, rollBackStep } from '../../service/operations/steps'
import { type ConsoleEnv, call, given, namesIn, type Visit } from '../context'
import { HOME, runPath, stepPath } from '../paths'
import { attempt, done, page } from '../respond'
import { titled } from '../ui/words'
import { EditPage } from './edit'
import { editedArgs } from './edited-args'
import { loadStep } from './load'
import { StepPage } from './page'

const paramsOf = (c: Visit) => ({ run: c.req.param('run') ?? '', step: c.req.param('step') ?? '' })

const NOT_THROUGH: Partial<Record<StepStatus, string>> = {
  pending: 'Your answer is recorded, and the request is still waiting.',
  denied: 'The guard checked the request again and denied it.',
}

/** Args never change under a step's id, and `rules` names the reasons that were on screen: that is what is approved. */
async function answer(c: Visit, decision: string | undefined, args?: unknown): Promise<Response> {
  const { rules, comment } = c.var.form
  const body = { decision, args, rules: namesIn(rules), comment: given(comment) }
  const step = await call(c, answerApproval, { params: paramsOf(c), body })
  if (decision === 'halt') return done(c, runPath(step.run), 'You rejected the request and halted its run.')
  if (decision === 'reject') return done(c, HOME, `You rejected “${titled(step.action)}”.`)
  const obstacle = NOT_THROUGH[step.status]
  if (obstacle) return done(c, stepPath(step), obstacle)
  return done(c, HOME, `You ${args ? 'edited and ' : ''}approved “${titled(step.action)}”.`)
}

const readStep = (c: Visit): Promise<StepView> => call(c, getStep, { params: paramsOf(c) })

export const step = new Hono<ConsoleEnv>()
  .get('/', async (c) => {
    const params = paramsOf(c)
    try {
      const loaded = await loadStep(c, params)
      return page(c, loaded.step.contract ? titled(loaded.step.action) : 'Step', <StepPage {...loaded} />)
    } catch (error) {
      // A webhook's link is often followed after the run is over.
      if (!(error instanceof Problem) || error.code !== 'step-erased') throw error
      return done(c, runPath(params.run), 'That step’s run has ended. This is its record.')
    }
  })
  .post('/answer', (c) => answer(c, c.var.form.decision))
  .get('/edit', async (c) => {
    const step = await readStep(c)
    if (step.status !== 'pending') return c.redirect(stepPath(step))
    return page(c, 'Edit a request', <EditPage step={step} values={{ as: c.req.query('as') }} />)
  })
  .post('/edit', async (c) => {
    const step = await readStep(c)
    return attempt(
      c,
      'Edit a request',
      (problem) => <EditPage step={step} values={c.var.form} problem={problem} />,
      async () => answer(c, 'edit', editedArgs(step.args ?? {}, c.var.form)),
    )
  })
  .post('/resolve', async (c) => {
    const { outcome, result, release, comment } = c.var.form
    const loaded = await loadStep(c, paramsOf(c))
    return attempt(
      c,
      'Resolve a step',
      (problem) => <StepPage {...loaded} values={c.var.form} problem={problem} />,
      async () => {
        const typed = given(result)
        const body = {
          outcome,
          result: typed && parseJson(typed, () => true),
          release: Boolean(release),
          comment: given(comment),
        }
        const step = await call(c, resolveStep, { params: paramsOf(c), body })
        return done(c, runPath(step.run), `“${titled(step.action)}” is settled as ${step.status}.`)
      },
    )
  })
  .post('/rollback', async (c) => {
    const undo = await call(c, rollBackStep, { params: paramsOf(c), body: { comment: given(c.var.form.comment) } })
    return done(c, runPath(undo.run), `The rollback, “${titled(undo.action)}”, is ${undo.status}.`)
  })
