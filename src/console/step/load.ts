import type { StepReview, StepView } from '../../api/steps'
import { getStep, listSteps, reviewStep } from '../../service/operations/steps'
import { call, each, type Visit } from '../context'
import { type LoadedRun, loadRun } from '../runs/load'

type Outline = Pick<StepView, 'id' | 'run' | 'action' | 'verdict' | 'status'>

export interface LoadedStep extends LoadedRun, Partial<StepReview> {
  readonly step: StepView
  /** The run's latest other steps, and the latest of this action, which a flood of others must not hide. */
  readonly others: readonly Outline[]
}

const OTHERS_SHOWN = 8

export async function loadStep(c: Visit, params: { run: string; step: string }): Promise<LoadedStep> {
  const loaded = await loadRun(c, params.run)
  const [review, others] = await Promise.all([
    loaded.may.oversee ? call(c, reviewStep, { params }) : call(c, getStep, { params }).then((step) => ({ step })),
    latestOthers(c, params),
  ])
  return { ...loaded, ...review, others }
}

async function latestOthers(c: Visit, { run, step }: { run: string; step: string }): Promise<Outline[]> {
  const all: Outline[] = []
  for await (const { id, action, verdict, status } of each(c, listSteps, { params: { run } }))
    all.push({ id, run, action, verdict, status })
  const own = all.find(({ id }) => id === step)
  const others = all.filter((other) => other !== own)
  const alike = others
    .filter(({ action, verdict }) => action === own?.action && verdict === 'allow')
    .slice(-OTHERS_SHOWN)
  return others.filter((other, index) => index >= others.length - OTHERS_SHOWN || alike.includes(other))
}
