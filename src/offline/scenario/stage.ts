import type { CompletionReply, RunView } from '../../api/runs'
import { resolution, type StepView } from '../../api/steps'
import { parseDuration } from '../../base/duration'
import { Problem } from '../../base/problem'
import type { Command, CommandType, ReplyTo } from '../../engine/commands'
import type { Principal } from '../../engine/directory'
import { checkGrantTerms, maxGrantTtl } from '../../engine/grants'
import type { Stream } from '../../policy/compile'
import { Simulator } from '../simulator'
import { Cast } from './cast'
import { type Move, type MoveOf, type Scenario, type StepVerb, targetOf } from './format'

/** A Monday at noon, so that a rule on working hours holds unless the scenario sets the clock. */
const DEFAULT_NOW = '2026-01-05T12:00:00Z'
const OBSERVER = '@observer'

/** A move that cannot be made where it stands. Unlike a problem, a scenario cannot expect it. */
export class Misstep extends Error {}

/** What a move led to. */
export interface Outcome {
  readonly step?: StepView
  readonly completion?: CompletionReply
  readonly problem?: Problem
}

/** Turns a scenario's moves into calls on the engine, each made by someone whom the policy gives that part. */
export class Stage {
  readonly simulator: Simulator
  readonly #cast: Cast
  /** Run ids by name. */
  readonly #runs = new Map<string, string>()
  /** Steps by their `id` in the scenario, and the latest of each action by `RUN ACTION`. */
  readonly #steps = new Map<string, StepView>()
  #latestRun = ''
  /** The run that the current move concerns. */
  #run = ''

  constructor(
    private readonly stream: Stream,
    { now = DEFAULT_NOW, principals = {} }: Scenario,
  ) {
    this.simulator = new Simulator(stream.policy, { stream: stream.firstName, shard: 0 }, Date.parse(now))
    this.#cast = new Cast(this.simulator, stream, principals)
    this.simulator.addPrincipal({ id: OBSERVER, kind: 'human', roles: ['auditor'] })
  }

  play(move: Move): Outcome {
    this.#run = 'run' in move && move.run ? (this.#runs.get(move.run) ?? '') : this.#latestRun
    try {
      return this.#dispatch(move)
    } catch (error) {
      if (error instanceof Problem) return { problem: error }
      throw error
    }
  }

  /** The run that the last move concerned, if it ever opened. */
  get run(): RunView | undefined {
    return this.#run ? this.#call(OBSERVER, { type: 'getRun', run: this.#run }) : undefined
  }

  #call<Type extends CommandType>(who: string, command: Command<Type> & { type: Type }): ReplyTo<Type> {
    return this.simulator.call<Type>(this.#cast.caller(who), command)
  }

  #dispatch(move: Move): Outcome {
    const run = this.#run
    const as = 'as' in move ? move.as : undefined
    const target = targetOf(move)
    if (target) return this.#performed(move, this.#actOn(this.#find(target.name), target.verb, move, as))
    if ('propose' in move) return this.#performed(move, this.#propose(move))
    if ('complete' in move) {
      return { completion: this.#call(as ?? this.#opener(), { type: 'complete', run, ...move.complete }) }
    }
    if ('open' in move) this.#open(move)
    else if ('grant' in move) this.#grant(move)
    else if ('wait' in move) this.simulator.advance(parseDuration(move.wait))
    else if ('say' in move) {
      const event = { type: 'user_message', payload: { text: move.say, pasted: move.pasted ?? [] } }
      this.#call(as ?? this.#opener(), { type: 'event', run, event })
    } else this.#call(as ?? 'admin', { type: 'pause' in move ? 'pause' : 'resume' in move ? 'resume' : 'halt', run })
    return {}
  }

  #opener(): string {
    return this.run?.opener ?? this.#cast.opener()
  }

  #open({
    open: name,
    as = this.#cast.opener(),
    input,
    message,
    pasted,
    participants,
    conversation,
    actions,
    parent,
  }: MoveOf<'open'>): void {
    const members = participants ?? this.#cast.actors
    const opening = { stream: this.stream.name, input, message, pasted, participants: members, conversation }
    this.#run = this.#latestRun = this.#call(as, {
      type: 'open',
      origin: '',
      ...opening,
      actions,
      parent: parent && this.#runs.get(parent),
    }).id
    this.#runs.set(name, this.#run)
  }

  #actorOf(action: string): string {
    return (this.stream.contract(action) ?? this.stream).actors[0] ?? ''
  }

  #approverOf(action: string, answered?: readonly string[]): string {
    const role = this.stream.contract(action)?.approvers?.role
    if (!role) throw new Misstep(`${action} has no approvers.`)
    return this.#cast.approver(role, answered)
  }

  #propose({ propose: action, args = {}, justification, as, id }: MoveOf<'propose'>): StepView {
    const step = this.#call(as ?? this.#actorOf(action), {
      type: 'propose',
      run: this.#run,
      action,
      args,
      justification,
    })
    if (id) this.#steps.set(id, step)
    return this.#remember(step)
  }

  #remember(step: StepView): StepView {
    this.#steps.set(`${step.run} ${step.action}`, step)
    for (const [name, { id }] of this.#steps) if (id === step.replaces) this.#steps.set(name, step)
    return step
  }

  #find(name: string): StepView {
    const step = this.#steps.get(name) ?? this.#steps.get(`${this.#run} ${name}`)
    if (!step) throw new Misstep(`This run has no ${name} step.`)
    this.#run = step.run
    return this.#current(step)
  }

  #current({ run, id }: StepView): StepView {
    return this.#call(OBSERVER, { type: 'getStep', run, step: id })
  }

  #actOn(step: StepView, verb: StepVerb, move: Move, as: string | undefined): StepView {
    const at = { run: step.run, step: step.id }
    const remember = 'remember' in move ? move.remember : undefined
    switch (verb) {
      case 'confirm':
      case 'decline':
        return this.#call(as ?? this.#opener(), { type: 'confirmation', ...at, decision: verb, remember })
      case 'approve':
      case 'reject':
      case 'edit': {
        const approver = as ?? this.#approverOf(step.action, step.approved_by)
        const args = 'edit' in move ? move.args : undefined
        const answered = this.#call(approver, { type: 'approval', ...at, decision: verb, args, remember })
        return args ? this.#remember(answered) : answered
      }
      case 'agree':
      case 'refuse': {
        const verifier = as ?? this.stream.contract(step.action)?.verifier?.role
        if (!verifier) throw new Misstep(`${step.action} has no verifier.`)
        return this.#call(verifier, {
          type: 'verification',
          ...at,
          decision: verb,
          contract: step.contract ?? '',
          when: step.verdict === 'allow' ? 'after' : 'before',
        })
      }
      case 'claim':
        return this.#call(as ?? this.#executorOf(step) ?? step.proposer, { type: 'claim', ...at })
      case 'cancel':
        return this.#call(as ?? step.proposer, { type: 'cancel', ...at })
      case 'resolve':
        return this.#resolve(step, move as MoveOf<'resolve'>)
      case 'rollback':
        return this.#remember(this.#call(as ?? 'admin', { type: 'rollback', ...at }))
      case 'report':
      case 'inspect':
        return step
    }
  }

  #resolve({ run, id }: StepView, { as = 'admin', outcome, result, release }: MoveOf<'resolve'>): StepView {
    const issue = resolution.safeParse({ outcome, result, release }).error?.issues[0]
    if (issue) throw new Misstep(`${issue.message}.`)
    return this.#call(as, { type: 'resolve', run, step: id, outcome, result, release })
  }

  /** Nobody, where the guard performs the step. */
  #executorOf({ action, proposer }: StepView): string | undefined {
    const executor = this.stream.contract(action)?.executor ?? 'self'
    if (executor === 'self') return proposer
    return 'role' in executor ? executor.role : undefined
  }

  /** Has the step claimed and reported on, if the move gives a report and the step is free to run. */
  #performed(move: Move, step: StepView): Outcome {
    if ('resolve' in move || !('result' in move || 'error' in move)) return { step }
    if (!('report' in move) && step.status !== 'allowed' && step.status !== 'running') {
      const cause = step.reasons.map(({ rule, message }) => ` ${rule}: ${message}`).join('')
      throw new Misstep(`The step is ${step.status}, so it cannot have a result.${cause}`)
    }
    const report = { run: step.run, step: step.id, result: move.result, error: move.error }
    const executor = ('report' in move && move.as) || this.#executorOf(step)
    if (!executor) return { step: this.#current(this.simulator.call(null, { type: 'executed', ...report })) }
    if (step.status === 'allowed') this.#call(executor, { type: 'claim', run: step.run, step: step.id })
    return { step: this.#call(executor, { type: 'result', ...report }) }
  }

  #grant({ grant, as, to, resource = '*', ttl = maxGrantTtl(this.stream), uses = 1, ticket }: MoveOf<'grant'>): void {
    const { grants, principals, now } = this.simulator
    const actions = [grant].flat()
    const [action = ''] = actions
    const principal = to ?? this.#actorOf(action)
    const issuer = as ?? this.#approverOf(action)
    checkGrantTerms(this.stream, principals.get(issuer) as Principal, { principal, actions, ttl, ticket })
    const held = grants.get(principal) ?? []
    const terms = { stream: this.stream.firstName, actions, resource, uses, issuer, purpose: 'A scenario' }
    const id = `grant_${principal}_${held.length}`
    grants.set(principal, [...held, { ...terms, id, ticket: ticket ?? null, expiresAt: now + parseDuration(ttl) }])
  }
}
