import { homedir } from 'node:os'
import { GuardError, hasCode } from '../../api/errors'
import { explain } from '../../api/explain'
import type { CompletionReply, RunView } from '../../api/runs'
import type { Proposal, StepView } from '../../api/steps'
import { SECOND } from '../../base/duration'
import { sha256 } from '../../base/hash'
import { LIMITS } from '../../base/limits'
import type { Answer, HookEvent, Outcome, ToolCall } from './event'
import { type Keys, type Send, sender } from './guard'
import { Memory, type OpenCall } from './memory'
import { actsLocally, proposalOf, realPath } from './proposal'

export interface Settings {
  readonly stream: string
  /** Seconds to wait for an approval. */
  readonly wait: number
}

/** How much of a command's output is kept, from its end. */
const OUTPUT_LENGTH = 2000

/** The policy says what a test is. This only spares other commands the cost of reading the tree. */
const MAY_TEST = /(?:tests?|spec|check|verify|[tn]ox|jest|mocha|phpunit|npm( \S+)* t)\b/

const WAITING = ['queued', 'verifying', 'pending']

const treeOf = async (folder: string): Promise<string | null> => (await import('./tree')).treeOf(folder)

/** One conversation of a client, as runs of a stream. The agent's key proposes, and the harness's does the rest. */
export class Conversation {
  readonly memory: Memory
  readonly #agent: Send
  readonly #harness: Send
  readonly #workspace: string

  constructor(
    keys: Keys,
    private readonly settings: Settings,
    private readonly event: HookEvent,
  ) {
    this.#agent = sender(keys.url, keys.key)
    this.#harness = sender(keys.url, keys.opener_key)
    this.memory = new Memory(keys.url, keys.key, keys.opener_key, settings.stream, event.session)
    const known = this.memory.session?.workspace
    this.#workspace = known ?? realPath(event.cwd)
    if (!known) this.memory.update({ workspace: this.#workspace })
  }

  async answer(): Promise<Answer> {
    const { event } = this
    if (event.kind === 'result') await this.#noteResult(event.call, event.outcome, event.output)
    // Before anything else is decided, since a result can taint the run.
    for (const call of this.memory.undelivered) await this.#deliver(call)
    if (event.kind === 'call') return this.#before(event.call)
    if (event.kind === 'stop') return this.#stop()
    if (event.kind === 'prompt') await this.#open(event.text)
    return {}
  }

  /** Ends the run unverified. The conversation goes on in another. */
  async #leave(comment: string): Promise<void> {
    const run = this.memory.session?.run
    if (run) await this.#harness(`/v1/runs/${run}/halt`, { comment }).catch(unlessRefused)
    this.memory.update({ run: undefined })
  }

  async #open(message?: string): Promise<string> {
    const agent = this.memory.session?.agent ?? (await this.#agent<{ id: string }>('/v1/me')).id
    const tree = this.memory.session?.tree ?? (await treeOf(this.#workspace))
    const input = { workspace: this.#workspace, home: realPath(homedir()), tree }
    const { stream } = this.settings
    const opening = { stream, conversation: this.event.session, input, message, participants: [agent] }
    const { id } = await this.#harness<RunView>('/v1/runs', opening)
    this.memory.update({ agent, run: id, tree, refusals: 0 })
    return id
  }

  async #before(call: ToolCall): Promise<Answer> {
    const proposed = await this.#propose(proposalOf(call, this.event.cwd))
    const { run, id } = proposed
    const open = { call: sha256(call.id), run, step: id, at: Date.now(), claimed: false }
    if (WAITING.includes(proposed.status)) this.memory.keep(open)
    const step = await this.#decided(proposed)
    if (WAITING.includes(step.status)) {
      const next = `Tell the user, who can run: interlock approve ${run} ${id}. Then make the very same call again. Do not work around it.`
      return { refusal: `${explain(step)}\n${next}` }
    }
    if (step.replaced_by) return this.#edited(open, step.replaced_by)
    if (step.status !== 'allowed' && step.status !== 'running') {
      this.memory.drop(open)
      return { refusal: explain(step) }
    }
    // Noted first, so that a claim whose answer is lost is still settled.
    const { at } = this.memory.keep({ ...open, at: Date.now(), claimed: true })
    if (step.status === 'allowed') await this.#as(step)(`/v1/runs/${run}/steps/${id}/claim`, {})
    this.memory.update({ startedAt: at, refusals: 0 })
    return {}
  }

  /** A contract that names no executor leaves the step to the agent, and its result is then no evidence. */
  #as({ evidence }: Pick<StepView, 'evidence'>): Send {
    return evidence === 'soft' ? this.#agent : this.#harness
  }

  async #propose(proposal: Proposal): Promise<StepView> {
    const send = async (run: string): Promise<StepView> => {
      const path = `/v1/runs/${run}/steps`
      const step = await this.#agent<StepView>(path, { ...proposal, rejoin: true })
      // The step of an earlier call that was alike is no licence for this one.
      const isTaken = step.status === 'running' && step.evidence === 'hard'
      return isTaken ? this.#agent<StepView>(path, proposal) : step
    }
    const run = this.memory.session?.run ?? (await this.#open())
    try {
      return await send(run)
    } catch (error) {
      if (hasCode(error, 'run-full')) await this.#leave('The run is full.')
      else if (hasCode(error, 'run-ended')) await this.#requireUnhalted(run)
      else if (!hasCode(error, 'not-found')) throw error
      return send(await this.#open())
    }
  }

  async #requireUnhalted(run: string): Promise<void> {
    const { status, cause } = await this.#harness<RunView>(`/v1/runs/${run}`)
    if (status === 'halted' && cause?.rule !== 'policy' && cause?.rule !== 'recovered')
      throw new Error(`The run was halted: ${cause?.message} Nothing runs until the user writes again.`)
  }

  async #decided(proposed: StepView): Promise<StepView> {
    const deadline = Date.now() + this.settings.wait * SECOND
    let step = proposed
    while (WAITING.includes(step.status) && Date.now() < deadline) {
      const wait = Math.min(LIMITS.waitSeconds, Math.ceil((deadline - Date.now()) / SECOND))
      step = await this.#agent(
        `/v1/runs/${step.run}/steps/${step.id}?wait=${wait}&status=${step.status}`,
        undefined,
        wait,
      )
    }
    return step
  }

  /** Only a hook that says "allow" can change a call's input, so the model is asked to. */
  async #edited(open: OpenCall, step: string): Promise<Answer> {
    this.memory.drop(open)
    this.memory.keep({ ...open, step })
    const { args, edit_comment } = await this.#agent<StepView>(`/v1/runs/${open.run}/steps/${step}`)
    const why = edit_comment ? `\nTheir comment: ${edit_comment}` : ''
    return { refusal: `The approver changed this call, so it did not run. Make it with: ${JSON.stringify(args)}${why}` }
  }

  async #noteResult(call: ToolCall, outcome: Outcome, output: string): Promise<void> {
    const open = this.memory.calls(sha256(call.id)).findLast(({ claimed }) => claimed)
    if (!open) return
    const [finished, isShell] = [Date.now(), call.tool === 'Bash']
    const mayHavePassed = isShell && outcome === 'ok' && MAY_TEST.test(String(call.input.command))
    const tree = mayHavePassed ? await treeOf(this.#workspace) : null
    const tail = output.slice(-OUTPUT_LENGTH)
    // An `error` says that nothing happened, and is taken for an outsider's words. Neither holds for a failed command.
    const isError = outcome === 'failed' && !actsLocally(call)
    const result = { outcome, started: open.at, finished, tree, ...(isShell && { output: tail }) }
    this.memory.keep({ ...open, report: isError ? { error: tail } : { result } })
  }

  /** Keeps the report for the next event if the guard does not answer. */
  async #deliver(call: OpenCall): Promise<void> {
    const { run, step, report } = call
    const path = `/v1/runs/${run}/steps/${step}/result`
    await this.#harness(path, report)
      .catch((error: unknown) => (hasCode(error, 'forbidden') ? this.#agent(path, report) : Promise.reject(error)))
      .catch(unlessRefused)
    this.memory.drop(call)
  }

  async #stop(): Promise<Answer> {
    const run = this.memory.session?.run ?? (await this.#open())
    const isWaiting = await this.#settleCalls()
    const output = { tree: await treeOf(this.#workspace) }
    const reply = await this.#harness<CompletionReply>(`/v1/runs/${run}/complete`, { output }).catch(
      (error: unknown) => {
        // A person has paused or ended the run, and nothing that the agent could do would count.
        if (hasCode(error, 'run-ended', 'wrong-status', 'tenant-stopped')) return undefined
        throw error
      },
    )
    if (!reply) return { notice: `The run ${run} is paused or has ended, so this work is not verified.` }
    if (reply.accepted) {
      this.memory.update({ run: undefined, tree: undefined })
      return reply.verified
        ? { notice: `Verified as ${run}${output.tree ? `, for the tree ${output.tree}` : ''}.` }
        : {}
    }
    const missing = reply.missing.filter(({ rule }) => rule !== 'unfinished')
    if (missing.length > 0)
      return {
        refusal: ['The work is not done.', ...missing.map(({ rule, message }) => `- ${rule}: ${message}`)].join('\n'),
      }
    if (isWaiting) return { notice: `A call in ${run} waits for approval, so this work is not yet verified.` }
    await this.#leave('A step was never settled.')
    return { notice: `A step in ${run} was never settled, so this work is not verified.` }
  }

  /** A client sends no event for a call that it refused or lost. True if a request is left waiting for a person. */
  async #settleCalls(): Promise<boolean> {
    const { startedAt = 0, run: current } = this.memory.session ?? {}
    let isWaiting = false
    for (const call of this.memory.calls()) {
      const { run, step, at } = call
      // If the agent has done nothing since it asked, it is stopping in order to wait.
      if (!call.claimed && at >= startedAt && run === current) {
        isWaiting = true
        continue
      }
      await this.#agent(`/v1/runs/${run}/steps/${step}/cancel`, {}).catch(unlessRefused)
      const result = { outcome: 'unreported', started: at, finished: at, tree: null }
      if (call.claimed) await this.#deliver(this.memory.keep({ ...call, report: { result } }))
      else this.memory.drop(call)
    }
    return isWaiting
  }
}

/** For a request that has nothing left to do if the guard says no. */
function unlessRefused(error: unknown): void {
  const status = error instanceof GuardError ? error.problem?.status : undefined
  if (status === undefined || status === 401 || status >= 429) throw error
}
