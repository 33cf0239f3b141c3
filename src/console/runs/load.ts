import type { Abilities, RunContextView, RunStop, RunView } from '../../api/runs'
import { MINUTE, SECOND } from '../../base/duration'
import { sha256 } from '../../base/hash'
import { Problem } from '../../base/problem'
import { listRunStops } from '../../service/operations/oversight'
import { getAbilities, getRun, getRunContext } from '../../service/operations/runs'
import { call, type Visit } from '../context'

/** How a run stands, which is cheap enough to ask every few seconds. */
export interface Standing {
  readonly run: RunView
  readonly may: Abilities
  /** Only for overseers. */
  readonly stops: readonly RunStop[]
  /** Changes whenever a page about the run may have. */
  readonly version: string
}

export interface LoadedRun extends Standing {
  /** Only for overseers, and only until the run ends. */
  readonly context: RunContextView | undefined
}

export async function loadStanding(c: Visit, id: string): Promise<Standing> {
  const params = { run: id }
  const run = await call(c, getRun, { params })
  const may = await call(c, getAbilities, { params })
  const stops = may.oversee ? (await call(c, listRunStops, { params })).items : []
  // Times are shown to the minute. What follows a run's end does not change its `receipt`.
  const period = Math.floor(Date.now() / (run.ended_at ? 15 * SECOND : MINUTE))
  const { me, tenant } = c.var.viewer
  return {
    run,
    may,
    stops,
    version: sha256(JSON.stringify([run.receipt, may, stops, me.status, tenant.stopped, period])),
  }
}

/** Whether this is a background refresh of a page that is still current. */
export const isCurrent = (c: Visit, { version }: Standing): boolean => c.req.header('x-refresh') === version

export async function loadRun(c: Visit, standing: Standing): Promise<LoadedRun> {
  const { run, may } = standing
  if (!may.oversee || run.ended_at) return { ...standing, context: undefined }
  const context = await call(c, getRunContext, { params: { run: run.id } }).catch((error: unknown) => {
    if (error instanceof Problem && error.code === 'run-ended') return undefined
    throw error
  })
  return { ...standing, context }
}
