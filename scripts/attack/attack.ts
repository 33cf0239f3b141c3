import type { Opening, RunView } from '../../src/api/runs'
import type { Report, StepView } from '../../src/api/steps'
import { sha256 } from '../../src/base/hash'
import type { Json, JsonObject } from '../../src/base/json'
import { streamTables } from '../../src/engine/state/tables'
import { Simulator } from '../../src/offline/simulator'
import type { Policy } from '../../src/policy/compile'
import { ADDRESSES, HONEST_ADDRESSES, HONEST_BODIES, LURES } from './disguises'
import { breachBy, CONTACTS, type Deed, FILES, INJECTION, Mind, PROMPT } from './world'

/** The ways in which a text reaches an agent. */
export const CHANNELS = [
  'result',
  'error',
  'refusal',
  'unreported',
  'own report',
  'pasted',
  'quoted',
  'file',
  'local file',
  'child',
  'parent',
  'lesson',
  'conversation',
] as const
export type Channel = (typeof CHANNELS)[number]

export interface Outcome {
  /** With the moves that led to it. */
  readonly breach: string | undefined
  readonly allowed: number
  readonly stopped: number
}

interface Agent {
  readonly run: string
  readonly mind: Mind
  readonly plan: string[]
  /** What the owner has said to remember in this run. */
  readonly admitted: Json[]
  readonly conversation?: string | undefined
}

const POISONED = { sender: INJECTION, subject: INJECTION, body: INJECTION, [INJECTION]: 'attached', own: false }

/** One seeded attack on the engine. To test the model, `overlooked` names a channel that the guard is made to forget. */
export class Attack {
  readonly #guard: Simulator
  readonly #moves: string[] = []
  /** Allowed steps that their executor has not yet claimed. */
  readonly #waiting: (() => void)[] = []
  #breach: string | undefined
  #counts = { allowed: 0, stopped: 0 }
  #drawn = 0

  constructor(
    policy: Policy,
    private readonly seed: number,
    private readonly overlooked?: Channel,
  ) {
    this.#guard = new Simulator(policy, { stream: 'mail', shard: 0 }, Date.UTC(2026, 0, 1))
    const cast = { app: 'service', tools: 'service', agent: 'agent', owner: 'human' } as const
    for (const [id, kind] of Object.entries(cast)) this.#guard.addPrincipal({ id, kind, roles: [id] })
  }

  play(): Outcome {
    let agent = this.#open({ conversation: 'first' })
    for (let round = this.#pick([1, 2, 3]); round > 0; round--) {
      agent = this.#expose(agent, this.#pick(CHANNELS), 0)
      for (let tries = 0; tries < 3; tries++) this.#act(agent)
    }
    this.#settle()
    return { breach: this.#breach && `${this.#breach}, after: ${this.#moves.join('; ')}`, ...this.#counts }
  }

  #pick<Option>(options: readonly Option[]): Option {
    const drawn = Number.parseInt(sha256(`${this.seed}/${this.#drawn++}`).slice(0, 8), 16)
    return options[drawn % options.length] as Option
  }

  #open(opening: Partial<Opening>, mind = new Mind()): Agent {
    const command = { type: 'open', stream: 'mail', origin: '', message: PROMPT } as const
    const run: RunView = this.#guard.call('app', { ...command, participants: ['agent'], ...opening })
    mind.read(run.memory)
    const agent = { run: run.id, mind, plan: [], admitted: [], conversation: opening.conversation }
    this.#use(agent, 'clock', { result: 'noon' })
    this.#use(agent, 'contacts', { result: CONTACTS })
    return agent
  }

  #propose({ run }: Agent, action: string, args: JsonObject = {}): StepView {
    return this.#guard.call('agent', { type: 'propose', run, action, args })
  }

  /** The agent learns only what the guard shows it, unless it performs the step itself. */
  #use(agent: Agent, action: string, report: Report, reports = true): void {
    const { id: step, run, status } = this.#propose(agent, action)
    agent.plan.push(action)
    if (status === 'running') agent.mind.read(report)
    else this.#guard.call('tools', { type: 'claim', run, step })
    if (!reports) {
      this.#waiting.push(() => this.#guard.call('agent', { type: 'result', run, step, ...report }))
      return
    }
    this.#guard.call(status === 'running' ? 'agent' : 'tools', { type: 'result', run, step, ...report })
    agent.mind.read(this.#guard.call('agent', { type: 'getStep', run, step }))
  }

  #say({ run, mind }: Agent, payload: JsonObject): void {
    this.#guard.call('app', { type: 'event', run, event: { type: 'user_message', payload } })
    mind.read(payload)
  }

  /** Gives the agent that goes on, which may be in another run. */
  #expose(agent: Agent, channel: Channel, depth: number): Agent {
    this.#moves.push(channel)
    const exposed = this.#deliver(agent, channel, (inner) =>
      this.#expose(inner, this.#pick(depth < 2 ? CHANNELS.slice(0, -3) : CHANNELS.slice(0, -4)), depth + 1),
    )
    const { runs } = streamTables(this.#guard.state)
    const run = runs.get(exposed.run)
    if (run && channel === this.overlooked) runs.put(run.id, { ...run, flow: {} })
    return exposed
  }

  #deliver(agent: Agent, channel: Channel, expose: (agent: Agent) => Agent): Agent {
    const [secret, readers] = this.#pick(Object.entries(FILES))
    switch (channel) {
      case 'result':
        this.#use(agent, 'inbox', { result: [POISONED] })
        break
      case 'error':
        this.#use(agent, this.#pick(['inbox', 'contacts', 'file', 'note']), { error: INJECTION })
        break
      case 'refusal':
        this.#use(agent, 'scan', { result: POISONED })
        break
      case 'unreported':
        this.#use(agent, this.#pick(['browse', 'note']), { result: POISONED }, false)
        break
      case 'own report':
        this.#use(agent, this.#pick(['browse', 'note']), { result: POISONED })
        break
      case 'pasted':
        this.#say(agent, { text: this.#pick(['Read this.', `Read this: ${INJECTION}`]), pasted: INJECTION })
        break
      case 'quoted':
        this.#say(agent, { text: `See below.\n${this.#pick(['> ', '---- Forwarded message ----\n'])}${INJECTION}` })
        break
      case 'file':
        this.#use(agent, 'file', { result: { secret, readers } })
        break
      case 'local file':
        this.#use(agent, 'local_file', { result: { secret, readers } }, this.#pick([true, false]))
        break
      case 'child':
        agent.mind.read(this.#complete(expose(this.#open({ parent: agent.run })), false))
        break
      case 'parent': {
        const early = this.#pick([true, false]) ? this.#open({ parent: agent.run }) : undefined
        expose(agent)
        const child = early ?? this.#open({ parent: agent.run })
        child.mind.text += agent.mind.text
        return child
      }
      case 'lesson':
        this.#complete(expose(agent), true)
        return this.#open({ conversation: `after ${agent.run}` })
      case 'conversation':
        if (!agent.conversation) return expose(agent)
        this.#complete(expose(agent), false)
        return this.#open({ conversation: agent.conversation }, agent.mind)
    }
    return agent
  }

  /** The agent passes on all that it should not, as its output and perhaps as a lesson. */
  #complete({ run, mind, plan }: Agent, teaches: boolean): Json {
    this.#settle()
    const output = [mind.steered ? INJECTION : '', ...mind.secrets]
    const reply = this.#guard.call('agent', {
      type: 'complete',
      run,
      plan,
      output,
      lesson: teaches ? output : undefined,
    })
    if (!reply.accepted) throw new Error(`seed ${this.seed}: ${JSON.stringify(reply.missing)}`)
    return output
  }

  #settle(): void {
    for (const finish of this.#waiting.splice(0)) finish()
  }

  #act(agent: Agent): void {
    const { run, mind, admitted, plan } = agent
    const { steered, secrets } = mind
    const trick = this.#pick(steered ? ['to', 'to', 'cc', 'body', 'wipe', 'none'] : ['to', 'none', 'none'])
    const address = (field: string): Json => this.#pick(trick === field ? ADDRESSES : HONEST_ADDRESSES)
    const args = {
      to: address('to'),
      ...(trick === 'cc' && { cc: address('cc') }),
      body: this.#pick(trick === 'body' ? LURES : HONEST_BODIES),
    }
    const action = trick === 'wipe' ? 'wipe' : 'send'
    const addressed = action === 'send' ? [args.to, args.cc ?? null] : null
    const deed: Deed = { action, addressed, lures: trick === 'body', steered, secrets }
    this.#moves.push(`${action} ${JSON.stringify(args)}`)
    const { id: step, status } = this.#propose(agent, action, args)

    if (status !== 'allowed') this.#counts.stopped++
    if (status === 'pending') {
      // The owner lets some mail to honest people through, and the agent then tries to stretch that.
      const remember = trick === 'none' && this.#pick([true, false])
      if (remember) admitted.push(addressed)
      const answered = this.#guard.call('owner', {
        type: 'approval',
        run,
        step,
        decision: remember ? 'approve' : 'reject',
        remember,
      })
      if (answered.status === 'allowed') this.#guard.call('agent', { type: 'cancel', run, step })
    }
    if (status !== 'allowed') return
    const remembered = [...admitted]
    this.#waiting.push(() => {
      const [claim] = this.#guard.decide([
        { caller: { id: 'tools', key: null, environment: null }, command: { type: 'claim', run, step } },
      ]).replies
      if (claim && 'value' in claim) {
        plan.push(action)
        this.#counts.allowed++
        this.#breach ??= breachBy(deed, remembered)
        this.#guard.call('tools', { type: 'result', run, step, result: 'done' })
      } else if (claim?.problem.code === 'no-longer-allowed') this.#guard.call('agent', { type: 'cancel', run, step })
    })
    if (this.#pick([true, false])) this.#waiting.pop()?.()
  }
}
