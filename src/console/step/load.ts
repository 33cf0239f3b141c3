import type { StepReview, StepView } from '../../api/steps'
import { contractName } from '../../base/action'
import { getStep, listSteps, reviewStep } from '../../service/operations/steps'
import { call, each, type Visit } from '../context'
import { type Moment, stepOf } from '../runs/entries'
import { loadMoments } from '../runs/history'
import { type LoadedRun, loadRun, type Standing } from '../runs/load'
import { isBrake } from '../runs/standing'

type Outline = Pick<StepView, 'id' | 'run' | 'action' | 'verdict' | 'status' | 'undone_by' | 'rolled_back'>

export interface LoadedStep extends LoadedRun, Partial<StepReview> {
  readonly step: StepView
  /** The run's latest other steps, and the latest of this action, which a flood of others must not hide. */
  readonly others: readonly Outline[]
  /** What was done to it, to its rollbacks and to the request that it was edited from, and the run's brakes. */
  readonly moments: readonly Moment[]
}

const OTHERS_SHOWN = 8

export async function loadStep(c: Visit, standing: Standing, id: string): Promise<LoadedStep> {
  const params = { run: standing.run.id, step: id }
  const [loaded, review, others] = await Promise.all([
    loadRun(c, standing),
    standing.may.oversee ? call(c, reviewStep, { params }) : call(c, getStep, { params }).then((step) => ({ step })),
    latestOthers(c, params),
  ])
  const { status, approved_by, confirmed_by, replaces } = review.step
  const isUntouched =
    status === 'pending' && approved_by.length === 0 && !confirmed_by && !replaces && !loaded.run.cause
  const moments = isUntouched
    ? []
    : await loadMoments(c, loaded, (receipt) => {
        const step = stepOf(receipt)
        return step ? [id, replaces].includes(step) || receipt.undoes === id : isBrake(receipt)
      })
  return { ...loaded, ...review, others, moments }
}

/** Whether one of the run's abilities covers this step, whose contract's name may be a wildcard. */
export const covers = (ability: 'approve' | 'grant', { run, may, step }: LoadedStep): boolean =>
  may[ability].includes(contractName(Object.keys(run.contracts), step.action) ?? '')

async function latestOthers(c: Visit, { run, step }: { run: string; step: string }): Promise<Outline[]> {
  const all: Outline[] = []
  for await (const { id, action, verdict, status, undone_by, rolled_back } of each(c, listSteps, { params: { run } }))
    all.push({ id, run, action, verdict, status, undone_by, rolled_back })
  const own = all.find(({ id }) => id === step)
  const others = all.filter((other) => other !== own)
  const alike = others
    .filter(({ action, verdict }) => action === own?.action && verdict === 'allow')
    .slice(-OTHERS_SHOWN)
  return others.filter((other, index) => index >= others.length - OTHERS_SHOWN || alike.includes(other))
}
