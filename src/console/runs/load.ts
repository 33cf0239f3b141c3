import type { Abilities, RunContextView, RunView } from '../../api/runs'
import { Problem } from '../../base/problem'
import { getAbilities, getRun, getRunContext } from '../../service/operations/runs'
import { call, type Visit } from '../context'

export interface LoadedRun {
  readonly run: RunView
  readonly may: Abilities
  /** Only for overseers, and only until the run ends. */
  readonly context: RunContextView | undefined
}

export async function loadRun(c: Visit, id: string): Promise<LoadedRun> {
  const params = { run: id }
  const run = await call(c, getRun, { params })
  const may = await call(c, getAbilities, { params })
  if (!may.oversee || run.ended_at) return { run, may, context: undefined }
  const context = await call(c, getRunContext, { params }).catch((error: unknown) => {
    if (error instanceof Problem && error.code === 'run-ended') return undefined
    throw error
  })
  return { run, may, context }
}
