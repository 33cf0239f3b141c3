import type { Opening } from '../api/runs'
import type { Toolbox } from '../mcp/server'
import type { Interlock, Run } from '../sdk'

interface Bridged {
  readonly opener: Interlock
  readonly agent: Interlock
  readonly opening: Opening
  /** Follow a run that completed or expired with a new one. A halt is a person's decision, and stands. */
  readonly renew: boolean
  readonly onOpen: (run: string) => void
}

export interface Bridge {
  toolbox(): Promise<Toolbox>
  /** Halts the run, unless it has ended. */
  close(): Promise<void>
}

/** Holds a run open for an MCP client that cannot open one. */
export async function openBridge({ opener, agent, opening, renew, onOpen }: Bridged): Promise<Bridge> {
  let run: Run
  let toolbox: Toolbox
  let renewal: Promise<void> | undefined

  async function open(): Promise<void> {
    const opened = await opener.open(opening)
    toolbox = { call: agent.call, run: opened.id, contracts: await opened.as(agent).contracts() }
    // Only now, so that a renewal that fails halfway is tried again.
    run = opened
    onOpen(run.id)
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
    close: () => run.halt('The MCP client went away.'),
  }
}
