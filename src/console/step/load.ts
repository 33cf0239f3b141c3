import type { StepReview, StepView } from '../../api/steps'
import { getStep, listSteps, reviewStep } from '../../http/operations/steps'
import { call, each, type Visit } from '../context'
import { type LoadedRun, loadRun } from '../runs/load'

export interface LoadedStep extends LoadedRun, Partial<StepReview> {
  readonly step: StepView
  /** The run's latest other steps. */
  readonly others: readonly StepView[]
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

async function latestOthers(c: Visit, { run, step }: { run: string; step: string }): Promise<StepView[]> {
  const latest: StepView[] = []
  for await (const other of each(c, listSteps, { params: { run } })) {
    if (other.id !== step && latest.push(other) > OTHERS_SHOWN) latest.shift()
  }
  return latest
}
