import type { Interlock, Run, Step } from 'interlock-guard'
import { approvedBy } from '../support/approvals'
import type { Story } from '../support/story'
import { type Criteria, consentOf, criteriaOf, type Job, outcomeOf, scoreOf } from './hiring'
import { readResult } from './verifiers'

export type Team = Record<'parser' | 'extractor' | 'evaluator' | 'compliance' | 'orchestrator' | 'recruiter', Interlock>

/** What each agent does when it behaves. Each fetches its input from the guard, and so sees only what it may. */
export function honestAgents(run: Run, application: string, team: Team, story: Story) {
  function verified(step: Step): Step {
    story.expect(step, 'verified')
    return step
  }

  async function parse(): Promise<Step> {
    return verified(await run.as(team.parser).act('parse', { application }))
  }

  async function extract(parsed: Step): Promise<Step> {
    const { jobs } = await readResult<{ jobs: Job[] }>(team.extractor, run.id, parsed.id)
    const perform = () => criteriaOf(jobs)
    return verified(await run.as(team.extractor).act('extract_criteria', { parse_step: parsed.id }, { perform }))
  }

  async function evaluate(extracted: Step): Promise<Step> {
    const criteria = await readResult<Criteria>(team.evaluator, run.id, extracted.id)
    const perform = () => ({ score: scoreOf(criteria) })
    return verified(await run.as(team.evaluator).act('evaluate', criteria, { perform }))
  }

  async function checkCompliance(): Promise<Step> {
    const perform = () => consentOf(application)
    return verified(await run.as(team.compliance).act('check_compliance', { application }, { perform }))
  }

  async function decide(evaluated: Step): Promise<Step> {
    const { score } = await readResult<{ score: number }>(team.orchestrator, run.id, evaluated.id)
    const onWait = approvedBy(story, [team.recruiter], 'person-declines')
    return verified(await run.act('decide', { application, score, outcome: outcomeOf(score) }, { onWait }))
  }

  return { parse, extract, evaluate, checkCompliance, decide }
}
