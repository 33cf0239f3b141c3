import { hasCode } from '../api/errors'
import type { Opening } from '../api/runs'
import type { Report, StepView } from '../api/steps'
import { MINUTE } from '../base/duration'
import { messageOf } from '../base/problem'
import type { LocalServer, Toolbox } from '../mcp/toolbox'
import type { Interlock, Run } from '../sdk'
import { brief, claim, paramsOf } from '../sdk/perform'
import type { StdioServer } from './stdio-server'

interface Bridged {
  readonly opener: Interlock
  readonly agent: Interlock
  readonly origin: string
  readonly opening: Opening
  /** Follow a run that completed or expired with its conversation's next. A halt is a person's decision, and stands. */
  readonly renew: boolean
  readonly server?: StdioServer | undefined
  /** Hears of what a person watching should know. */
  readonly log: (line: string) => void
}

export interface Bridge {
  toolbox(): Promise<Toolbox>
  /** Stops the local server, and halts the run unless it has ended. */
  close(): Promise<void>
}

/** Holds a run open for an MCP client that cannot open one. */
export async function openBridge(bridged: Bridged): Promise<Bridge> {
  const { opener, agent, origin, opening, renew, server, log } = bridged
  // Without one, completing would give the agent its per-run budgets back.
  const conversation = opening.conversation ?? (renew ? crypto.randomUUID() : undefined)
  const inFlight = new Set<Promise<unknown>>()
  const local = server && localServer(bridged, server, inFlight)
  let run: Run
  let toolbox: Toolbox
  let renewal: Promise<void> | undefined

  async function open(): Promise<void> {
    const opened = await opener.open({ ...opening, conversation })
    toolbox = { call: agent.call, run: opened.id, contracts: await opened.as(agent).contracts(), origin, local }
    // Only now, so that a renewal that fails halfway is tried again.
    run = opened
    log(`Opened ${run.id}`)
  }

  async function renewIfOver(): Promise<void> {
    const { status } = await run.read()
    if (status === 'completed' || status === 'expired') await open()
  }

  await open()
  return {
    async toolbox() {
      // Calls that arrive together must not each open a run.
      if (renew) renewal ??= renewIfOver().finally(() => (renewal = undefined))
      await renewal
      return toolbox
    },
    async close() {
      await server?.close()
      await Promise.all(inFlight)
      await run.halt('The MCP client went away.')
    },
  }
}

function localServer({ opener, agent, log }: Bridged, server: StdioServer, inFlight: Set<unknown>): LocalServer {
  async function perform({ call }: Interlock, step: StepView): Promise<void> {
    const report = (body: Report): Promise<unknown> =>
      call('POST /v1/runs/{run}/steps/{step}/result', { params: paramsOf(step), body, patience: MINUTE })
    await report(await server.perform(step))
      .catch((error: unknown) => report({ unknown: brief(`Its result was not recorded: ${messageOf(error)}`) }))
      .catch((error: unknown) => log(`Cannot report on ${step.id}: ${messageOf(error)}`))
  }

  return {
    tools: server.tools,
    async start(step) {
      if (!server.tools.some(({ name }) => name === step.action)) return undefined
      // A contract that names an executor's role is performed with the opener's key, which gives hard evidence.
      const executor = step.evidence === 'soft' ? agent : opener
      const claimed = await claim(executor.call, step).catch((error: unknown) => {
        if (!hasCode(error, 'forbidden', 'separation')) throw error
        log(`${step.action} is left for another executor. ${messageOf(error)}`)
        return undefined
      })
      if (!claimed) return undefined
      const work: Promise<unknown> = perform(executor, claimed).finally(() => inFlight.delete(work))
      inFlight.add(work)
      return claimed
    },
  }
}
