import type { Mode } from '../api/common'
import { contractName, isWildcard } from '../base/action'
import { parseDuration } from '../base/duration'
import { hashOf } from '../base/hash'
import type { Json } from '../base/json'
import { compileExpression, type Expression } from './cel/expression'
import { type Contract, compileContract, contractHash, firstName, optional } from './contract'
import type { ContractDocument, PolicyDocument, Screened, StreamDocument } from './format'
import { compileTags, type Tag } from './key'
import { compileRule, type Rule } from './rule'
import { compileSchema, type SchemaCheck } from './schema'
import { screen } from './screen'

/** Far above any model's pace, so that it stops only a loop in code. */
const DEFAULT_RATE = { max: 3000, window: '1m', per: 'principal' } as const

/** In an observing stream, this stands in for the contracts that are not written yet. */
export const UNWRITTEN: ContractDocument = { effect: 'irreversible' }

export interface Requirement {
  readonly id: string
  readonly action: string | undefined
  readonly after: readonly string[]
  /** It applies unless this gives false. */
  readonly when: Expression | undefined
  /** Holds `that`, or `true`, with the requirement's message. */
  readonly rule: Rule<'deny'>
}

export interface Monitor {
  readonly id: string
  readonly denials: number
  readonly window: number
  readonly per: 'run' | 'principal'
  readonly response: 'pause' | 'halt' | 'suspend'
}

/** A checked policy, ready to decide with. Parts are compiled on first use, so its size does not slow a request. */
export class Policy {
  readonly #streams = new Map<string, Stream>()

  constructor(
    readonly document: PolicyDocument,
    readonly hash: string = hashOf(document),
  ) {}

  /** By its name, or by its first name, which its logs keep. */
  stream(called: string): Stream | undefined {
    const { streams } = this.document
    const name = own(streams, called)
      ? called
      : Object.keys(streams).find((each) => streams[each]?.renamed_from === called)
    if (name === undefined) return undefined
    if (!this.#streams.has(name)) this.#streams.set(name, new Stream(this, name, streams[name] as StreamDocument))
    return this.#streams.get(name)
  }

  hasAction(action: string): boolean {
    return Object.values(this.document.streams).some(({ contracts }) => Object.hasOwn(contracts, action))
  }

  /** How many contracts, in any stream, name one of these roles as their verifier. */
  contractsVerifiedBy(roles: readonly string[]): number {
    const contracts = Object.values(this.document.streams).flatMap((stream) => Object.values(stream.contracts))
    return contracts.filter(({ verifier }) => verifier && roles.includes(verifier.role)).length
  }
}

export class Stream {
  /** Its name before any renaming, which its logs, its runs' ids and its grants keep. */
  readonly firstName: string
  readonly mode: Mode
  /** Those that are written and, while it observes, a wildcard for all other actions. */
  readonly contracts: StreamDocument['contracts']
  /** Roles that may propose some action. */
  readonly actors: readonly string[]
  readonly openers: readonly string[]
  readonly supervisors: readonly string[]
  readonly overseers: readonly string[]
  /** The facts that some contract learns. */
  readonly facts: ReadonlySet<string>
  /** Whether some contract hides part of its result from agents. */
  readonly redacts: boolean
  readonly ttl: number
  readonly idle: number | undefined
  readonly retain: number
  readonly queue: number
  readonly rate: { readonly max: number; readonly window: number; readonly per: 'principal' | 'run' }
  readonly input: SchemaCheck | undefined
  readonly output: SchemaCheck | undefined
  readonly partition: { readonly by: Expression; readonly shards: number } | undefined
  readonly tags: readonly Tag[]
  readonly done: readonly Requirement[]
  readonly monitors: readonly Monitor[]
  readonly memory:
    | { readonly schema: SchemaCheck | undefined; readonly keep: number; readonly review: boolean }
    | undefined
  readonly #contracts = new Map<string, Contract>()
  readonly #wildcards: readonly string[]
  #hashes: Readonly<Record<string, string>> | undefined

  constructor(
    readonly policy: Policy,
    readonly name: string,
    readonly document: StreamDocument,
  ) {
    const contracts = Object.values(document.contracts)
    const approvers = [document, ...contracts].flatMap(({ approvers }) => approvers?.role ?? [])
    const { max, window, per = 'principal' } = document.rate ?? DEFAULT_RATE
    this.firstName = firstName(name, document)
    this.mode = document.mode ?? 'enforce'
    this.contracts = this.observes ? { '*': UNWRITTEN, ...document.contracts } : document.contracts
    this.actors = [...new Set([document, ...contracts].flatMap(({ actors }) => actors ?? []))]
    this.openers = document.openers ?? document.actors ?? this.actors
    this.supervisors = ['admin', ...(document.supervisors ?? [])]
    this.overseers = [...new Set(['auditor', ...this.supervisors, ...approvers])]
    this.facts = new Set(contracts.flatMap(({ learn = {} }) => Object.keys(learn)))
    this.redacts = contracts.some(({ redact = [] }) => redact.length > 0)
    this.ttl = parseDuration(document.ttl ?? '1h')
    this.idle = optional(document.idle, parseDuration)
    this.#wildcards = Object.keys(this.contracts).filter(isWildcard)
    this.retain = parseDuration(document.retain ?? '30d')
    this.queue = document.queue ?? 256
    this.rate = { max, window: parseDuration(window), per }
    this.input = optional(document.input, compileSchema)
    this.output = optional(document.output, compileSchema)
    this.partition = optional(document.partition, ({ by, shards }) => ({ by: compileExpression(by), shards }))
    this.tags = compileTags(document.tags)
    this.done = (document.done ?? []).map(({ id, action, after = [], when, that = 'true', message }) => {
      return {
        id,
        action,
        after,
        when: optional(when, compileExpression),
        rule: compileRule({ id, that, message }, 'deny'),
      }
    })
    this.monitors = (document.monitors ?? []).map(({ id, denials, window, per = 'run', then }) => {
      return { id, denials, window: parseDuration(window), per, response: then }
    })
    this.memory = optional(document.memory, ({ schema, keep = 20, review = true }) => {
      return { schema: optional(schema, compileSchema), keep, review }
    })
  }

  get observes(): boolean {
    return this.mode === 'observe'
  }

  /** The name under which an action's steps are counted: its own, or that of the wildcard that governs it. */
  contractName(action: string): string {
    return own(this.document.contracts, action) ? action : (contractName(this.#wildcards, action) ?? action)
  }

  contract(action: string): Contract | undefined {
    const name = this.contractName(action)
    const document = own(this.contracts, name)
    if (document && !this.#contracts.has(name))
      this.#contracts.set(name, compileContract(this.name, this.document, name, document))
    return this.#contracts.get(name)
  }

  get contractHashes(): Readonly<Record<string, string>> {
    this.#hashes ??= Object.fromEntries(
      Object.keys(this.contracts).map((action) => [action, contractHash(this.name, this.document, action)]),
    )
    return this.#hashes
  }

  /** Why the screen refuses `value`, or nothing. Lessons are always screened: they reach every later run. */
  screen(place: Screened | 'lesson', value: Json): string | undefined {
    const settings = this.document.screen
    if (!settings || (place !== 'lesson' && settings.on && !settings.on.includes(place))) return undefined
    const cause = screen(settings, value)
    return cause && `Refused: the ${place === 'events' ? 'event' : place === 'args' ? 'proposal' : place} ${cause}.`
  }
}

/** Names come from callers, and `constructor` is not a stream. */
const own = <Value>(record: Readonly<Record<string, Value>>, key: string): Value | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined
