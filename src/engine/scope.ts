import type { CelInput, CelValue } from '@bufbuild/cel'
import { timestampFromMs } from '@bufbuild/protobuf/wkt'
import type { Json } from '../base/json'
import type { Variable } from '../policy/cel/expression'
import type { History } from '../policy/cel/functions'
import { fromJson, lazyMap, type MapKey, withNulls } from '../policy/cel/values'
import { ownWords } from '../policy/own-words'
import { redact } from '../policy/redact'
import type { RuleScope } from '../policy/rule'
import { type Heard, heard, isSaid } from '../policy/said'
import { Meter } from '../policy/work'
import type { RunContext } from './context'
import type { Grant } from './directory'
import { FACT_COST, factRow, sizeOfFact } from './facts'
import { currentFlow } from './flow/state'
import type { Step } from './state/step'
import { ordinal } from './state/store'

export interface Bindings {
  /** Supplies `args`, `result`, `principal`, `resource` and `grant`. */
  readonly step?: Step | undefined
  readonly output?: Json | undefined
  /** Args that read as null where the step lacks them. */
  readonly optionalArgs?: readonly string[]
  /** Stands in for the step's grant while that is being chosen. */
  readonly grant?: () => Grant | undefined
}

/** What it costs to read one stored message or step, in units of work. */
const MESSAGE_COST = 25

interface Prepared {
  readonly words: string
  searchable?: Heard
}

/** By stored message, so that its text is parsed once and not for every rule. */
const prepared = new WeakMap<object, Prepared>()

/** What expressions see in a run. Values are converted when first read, and all share one budget of work. */
export class RunScope implements RuleScope, History {
  readonly history: History = this
  /** An expression reached for something that was erased with the run, and failed. */
  missedErased = false
  #steps: CelValue[] | undefined
  readonly #sources = new Set<string>()
  /** Facts whose size was read, which rests on every step that taught them. */
  readonly #counted = new Set<string>()
  readonly #values = new Map<string, CelInput | undefined>()

  constructor(
    private readonly context: RunContext,
    private readonly bindings: Bindings,
    readonly meter = new Meter(),
    private readonly redacting = false,
  ) {}

  get redacted(): RunScope | undefined {
    return this.context.stream.redacts ? new RunScope(this.context, this.bindings, this.meter, true) : undefined
  }

  read(variable: Variable): CelInput | undefined {
    return this.#once(variable, () => this.#lookUp(variable))
  }

  messages(): string[] {
    this.#requireLive()
    this.meter.spend(this.context.run.messages * MESSAGE_COST)
    return Array.from(this.#messages(), ({ words }) => words)
  }

  said(value: string | number): boolean {
    this.#requireLive()
    return isSaid(value, this.#heard(), this.meter)
  }

  count(action: string): number {
    this.#requireLive()
    const { step } = this.bindings
    const log = this.context.actionLog(action)
    return log.count - (step?.reservations && this.context.stream.contractName(step.action) === log.action ? 1 : 0)
  }

  last(action: string): CelValue {
    this.#requireLive()
    const id = this.context.actionLog(action).lastVerified?.step
    if (!id) throw new Error(`no ${action} step has been verified in this run`)
    this.#sources.add(id)
    return this.#once(`last/${action}`, () => {
      const step = this.context.step(id)
      return fromJson({ args: step.args ?? {}, result: this.#resultOf(step) ?? null, principal: step.proposer })
    })
  }

  steps(): CelValue[] {
    this.#requireLive()
    this.meter.spend(this.context.run.steps * (this.#steps ? 1 : MESSAGE_COST))
    this.#steps ??= this.context.executedSteps().map((step) => {
      const { action, status } = step
      let args: CelValue | undefined
      const argsOf = (): CelValue => (args ??= fromJson(this.context.withArgs(step).args ?? {}))
      const get = (key: MapKey): CelValue | undefined =>
        key === 'args' ? argsOf() : key === 'action' ? action : key === 'status' ? status : undefined
      return lazyMap(get, () => ['action', 'args', 'status'])
    })
    return this.#steps
  }

  /** What was erased must not read as empty: `count('pay') == 0` would hold. */
  #requireLive(): undefined {
    if (!this.context.ended) return
    this.missedErased = true
    throw new Error('what it reads was erased with the run')
  }

  #lookUp(variable: Variable): CelInput | undefined {
    if (variable === 'now') return timestampFromMs(this.context.tx.now)
    if (variable === 'tainted') return currentFlow(this.context.run.flow).taint !== undefined
    const { step, optionalArgs } = this.bindings
    if (variable === 'args' && step?.args && optionalArgs?.length) return withNulls(step.args, optionalArgs)
    if (variable === 'facts') {
      this.#requireLive()
      const { facts } = this.context.stream
      return lazyMap(
        (name) => (facts.has(name as string) ? this.#fact(name as string) : undefined),
        () => [...facts],
      )
    }
    const value = this.#json(variable)
    return value === undefined ? undefined : fromJson(value)
  }

  #json(variable: Exclude<Variable, 'now' | 'facts' | 'tainted'>): Json | undefined {
    const { step, output } = this.bindings
    switch (variable) {
      case 'action':
        return step?.action
      case 'args':
        return step?.args ?? this.#requireLive()
      case 'result':
        return step && this.#resultOf(step)
      case 'response':
        return undefined
      case 'output':
        return output
      case 'input':
        return this.#requireLive() ?? this.context.tables.start.get('')?.input
      case 'principal':
        return step?.recovered ? this.#requireLive() : step?.proposer
      case 'resource':
        return step && (step.resource ?? this.#requireLive() ?? null)
      case 'phase':
        // A run that was recovered from receipts has none.
        return this.context.run.phase ?? (this.context.stream.document.phases ? this.#requireLive() : null)
      case 'grant': {
        if (step?.recovered) return this.#requireLive()
        const grant = this.bindings.grant ? this.bindings.grant() : step?.consent.grant
        if (!grant) return step && null
        const { id, purpose, ticket, resource, issuer } = grant
        return { id, purpose, ticket, resource, issuer }
      }
    }
  }

  #resultOf({ action, outcome }: Step): Json | undefined {
    const result = outcome?.result
    const paths = this.redacting ? this.context.stream.contract(action)?.document.redact : undefined
    return paths && result !== undefined ? redact(result, paths) : result
  }

  /** The steps behind every fact and `last()` that was read: the evidence that a verdict rests on. */
  sources(): string[] {
    const counted = [...this.#counted].flatMap((name) => this.context.tables.facts.within(name).values())
    return [...this.#sources, ...counted.map(({ step }) => step)]
  }

  #fact(name: string): CelValue {
    if (this.context.run.incomplete.includes(name))
      throw new Error(`facts.${name} is incomplete, because what a step taught it was past a limit`)
    const table = this.context.tables.facts.within(name)
    const get = (key: MapKey): CelValue | undefined => {
      const row = factRow(key)
      this.meter.spend(row.length / 8)
      return this.#once(`fact/${name}/${row}`, () => {
        this.meter.spend(FACT_COST / 2)
        const fact = table.get(row)
        if (fact) this.#sources.add(fact.step)
        return fact && fromJson(fact.value)
      })
    }
    let keys: MapKey[] | undefined
    const list = (): MapKey[] =>
      Array.from(table.scan(), ([, { key, step }]) => {
        this.meter.spend(FACT_COST / 2)
        this.#sources.add(step)
        return key
      })
    const count = (): number => {
      this.#counted.add(name)
      return sizeOfFact(this.context, name)
    }
    return this.#once(`fact/${name}`, () => lazyMap(get, () => (keys ??= list()), count))
  }

  *#heard(): Iterable<Heard> {
    for (const message of this.#messages()) {
      message.searchable ??= heard(message.words)
      yield message.searchable
    }
  }

  *#messages(): Iterable<Prepared> {
    for (let index = 0; index < this.context.run.messages; index++) {
      const message = this.context.tables.messages.get(ordinal(index))
      if (message?.text === undefined) continue
      if (!prepared.has(message)) prepared.set(message, { words: ownWords(message) })
      yield prepared.get(message) as Prepared
    }
  }

  #once<Value extends CelInput | undefined>(key: string, compute: () => Value): Value {
    if (!this.#values.has(key)) this.#values.set(key, compute())
    return this.#values.get(key) as Value
  }
}
