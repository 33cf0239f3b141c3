import type { DetailedTask, Task, TaskStore } from '@modelcontextprotocol/server/ext/tasks'
import { hasCode } from '../api/errors'
import { explain, isUnderWay } from '../api/explain'
import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { parseRunId } from '../engine/ids'
import { stepResult } from './results'
import { contractOf, follow, readStep, type Toolbox } from './toolbox'

// A task is a view of a step, so nothing is stored for it, and the guard decides who may read it.

/** The id names the run, since a poll need not name its conversation. A task lasts as long as that run. */
export const taskOf = (step: StepView, taskId = `${step.run}/${step.id}`): Task => ({
  taskId,
  status: 'working',
  statusMessage: explain(step),
  createdAt: step.updated_at,
  lastUpdatedAt: step.updated_at,
  ttlMs: null,
  pollIntervalMs: 2 * SECOND,
})

export function stepsAsTasks(current: () => Toolbox | Promise<Toolbox>): TaskStore {
  async function find(taskId: string): Promise<{ toolbox: Toolbox; step: StepView } | undefined> {
    const [run = '', id] = taskId.split('/')
    const own = await current()
    // A token is good for one stream.
    if (!id || parseRunId(run)?.stream !== parseRunId(own.run)?.stream) return undefined
    const toolbox = { ...own, run }
    try {
      let step = await readStep(toolbox, id)
      while (step.replaced_by) step = await readStep(toolbox, step.replaced_by)
      return { toolbox, step }
    } catch (error) {
      if (hasCode(error, 'not-found', 'forbidden', 'step-erased')) return undefined
      throw error
    }
  }

  return {
    create: () => Promise.reject(new Error('A task is made by proposing a step.')),

    async get(taskId): Promise<DetailedTask | undefined> {
      const found = await find(taskId)
      if (!found) return undefined
      const step = await follow(found.toolbox, found.step, 0, () => false)
      const task = taskOf(step, taskId)
      if (isUnderWay(step)) return { ...task, status: 'working' }
      if (step.status === 'cancelled') return { ...task, status: 'cancelled' }
      return { ...task, status: 'completed', result: stepResult(step, contractOf(found.toolbox, step.action)) }
    },

    // No task asks for input: an answer from the agent's side cannot count as a person's.
    update: async (taskId) => (await find(taskId)) !== undefined,

    async cancel(taskId) {
      const found = await find(taskId)
      const params = { run: found?.step.run ?? '', step: found?.step.id ?? '' }
      await found?.toolbox.call('POST /v1/runs/{run}/steps/{step}/cancel', { params }).catch((error: unknown) => {
        if (!hasCode(error, 'wrong-status')) throw error
      })
      return found !== undefined
    },
  }
}
