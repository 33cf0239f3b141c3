import type { Tool } from '@modelcontextprotocol/server'
import type { CallRoute } from '../api/call'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { contractName } from '../base/action'
import { SECOND } from '../base/duration'

/** The run that an MCP request acts in, as its caller. */
export interface Toolbox {
  readonly call: CallRoute
  readonly run: string
  /** Those that the caller may propose. */
  readonly contracts: readonly ContractView[]
  /** The guard's, for links to its console. */
  readonly origin: string
  readonly local?: LocalServer | undefined
}

/** A server that only this process can reach, and whose allowed calls it therefore performs. */
export interface LocalServer {
  readonly tools: readonly Tool[]
  /** Claims an allowed step and begins it. Gives nothing if the step is not this server's to start now. */
  start(step: StepView): Promise<StepView | undefined>
}

export function contractOf({ contracts }: Toolbox, action: string): ContractView | undefined {
  const names = contracts.map((contract) => contract.action)
  return contracts[names.indexOf(contractName(names, action) ?? '')]
}

export const readStep = ({ call, run }: Toolbox, step: string, query = {}): Promise<StepView> =>
  call('GET /v1/runs/{run}/steps/{step}', { params: { run, step }, query })

/** Gives a step, or the approver's edit of it, once it no longer `waits` or the time is up. */
export async function follow(
  toolbox: Toolbox,
  first: StepView,
  seconds: number,
  waits: (step: StepView) => boolean,
): Promise<StepView> {
  const deadline = Date.now() + seconds * SECOND
  for (let step = first; ; ) {
    if (step.status === 'allowed') step = (await toolbox.local?.start(step)) ?? step
    const { id, replaced_by: edited, status } = step
    if (!edited && !waits(step)) return step
    const left = Math.max(0, deadline - Date.now()) / SECOND
    step = await (edited ? readStep(toolbox, edited) : readStep(toolbox, id, { wait: left, status }))
    if (!edited && step.status === status) return step
  }
}
