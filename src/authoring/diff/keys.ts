import { parseDuration } from '../../base/duration'
import type { Stream } from '../../policy/compile'
import { type Before, type Contract, compileApprovers, optional } from '../../policy/contract'
import { DEFAULTS } from '../../policy/defaults'
import {
  type BudgetDocument,
  type ContractDocument,
  type EnsureDocument,
  type RequireDocument,
  type RequirementDocument,
  SCREENED,
  type ScreenDocument,
  type StreamDocument,
} from '../../policy/format'
import { compareConditions } from './condition'
import {
  combined,
  higherIsLooser,
  higherIsTighter,
  moreIsLooser,
  moreIsTighter,
  ranked,
  restriction,
  reversed,
  type Shift,
  unordered,
} from './direction'
import { compareSchemas } from './schema'

/** Sides are compiled, so that defaults and inherited values count as the guard counts them. */
export type Compare<Side> = (before: Side, after: Side) => Shift

/** A list whose entries are matched by id. Each is a restriction. */
export interface ById {
  entry(before: { id: string }, after: { id: string }): Shift
}

/** Typed so that a key added to the format must be given a direction here. */
export type Keys<Document, Side> = { readonly [Key in keyof Document]-?: Compare<Side> | ById }

const changed = (): Shift => 'changed'

/** One person's grant can stand where a quorum had to approve. */
const elseShift = (before: Before = 'deny', after: Before = 'deny'): Shift =>
  before === 'ask' && after === 'grant' ? 'changed' : ranked(['warn', 'confirm', 'ask', 'grant', 'deny'], before, after)

/** Each of a run's agents gets the whole of a limit that was the run's. */
const perShift = (before = 'run', after = 'run'): Shift =>
  before === 'run' && after === 'principal' ? 'changed' : ranked(['run', 'principal', 'stream'], before, after)

/** What was spent is kept by `per` and `key`, so changing either on a budget that spans runs starts it empty. */
function accountShift(a: BudgetDocument, b: BudgetDocument): Shift {
  const shift = combined(perShift(a.per, b.per), reversed(restriction(a.key, b.key)))
  return shift === 'tightened' && a.per !== 'run' ? 'changed' : shift
}

const lengthOf = (duration: string | undefined): number => optional(duration, parseDuration) ?? Infinity

const requireRules: ById = {
  entry: (a: RequireDocument, b: RequireDocument) =>
    combined(compareConditions(a.that, b.that), elseShift(a.else, b.else)) ?? unordered(a.message, b.message),
}

const ensureRules: ById = {
  entry: (a: EnsureDocument, b: EnsureDocument) =>
    combined(
      compareConditions(a.that, b.that),
      ranked(['warn', 'fail', 'escalate'], a.else ?? 'escalate', b.else ?? 'escalate'),
    ) ?? unordered(a.message, b.message),
}

const budgets: ById = {
  entry: (a: BudgetDocument, b: BudgetDocument) =>
    combined(
      higherIsLooser(a.max, b.max),
      higherIsTighter(lengthOf(a.window), lengthOf(b.window)),
      accountShift(a, b),
      elseShift(a.else, b.else),
      a.actions && b.actions ? moreIsTighter(a.actions, b.actions) : reversed(restriction(a.actions, b.actions)),
      unordered(a.sum, b.sum),
      unordered([a.id, a.renamed_from ?? null], [b.id, b.renamed_from ?? null]),
    ),
}

const requirements: ById = {
  entry: (a: RequirementDocument, b: RequirementDocument) =>
    combined(
      restriction(a.action, b.action),
      restriction(a.that, b.that, compareConditions),
      reversed(restriction(a.when, b.when, compareConditions)),
      moreIsTighter(a.after, b.after),
    ) ?? unordered(a.message, b.message),
}

type MonitorDocument = NonNullable<StreamDocument['monitors']>[number]

const monitors: ById = {
  entry: (a: MonitorDocument, b: MonitorDocument) =>
    combined(
      higherIsLooser(a.denials, b.denials),
      higherIsTighter(lengthOf(a.window), lengthOf(b.window)),
      perShift(a.per, b.per),
      ranked(['pause', 'halt', 'suspend'], a.then, b.then),
    ),
}

/** With no approvers nothing can be approved, so the first ones loosen. */
const compareApprovers: Compare<ContractDocument['approvers']> = (before, after) => {
  if (!before || !after) return reversed(restriction(before, after))
  const [a, b] = [compileApprovers(before), compileApprovers(after)]
  return combined(
    unordered(a.role, b.role),
    higherIsTighter(a.quorum, b.quorum),
    higherIsLooser(a.ttl, b.ttl),
    reversed(restriction(a.slack, b.slack)),
  )
}

const compareScreens: Compare<ScreenDocument> = (a, b) =>
  combined(
    moreIsTighter(a.sets, b.sets),
    moreIsTighter(a.patterns, b.patterns),
    moreIsTighter(a.on ?? SCREENED, b.on ?? SCREENED),
    restriction(a.max_length, b.max_length, higherIsLooser),
  )

const compareMemory: Compare<Stream> = ({ memory: a, document: old }, { memory: b, document: next }) => {
  if (!a || !b) return reversed(restriction(a, b))
  const [before, after] = [old.memory?.schema, next.memory?.schema]
  const schema = unordered(before, after) && compareSchemas(before, after)
  return combined(ranked([false, true], a.review, b.review), higherIsLooser(a.keep, b.keep), schema)
}

export const STREAM_KEYS: Keys<Omit<StreamDocument, 'contracts'>, Stream> = {
  description: changed,
  renamed_from: changed,
  mode: (a, b) => ranked(['observe', 'enforce'], a.mode, b.mode),
  actors: (a, b) => moreIsLooser(a.document.actors, b.document.actors),
  openers: (a, b) => moreIsLooser(a.openers, b.openers),
  supervisors: (a, b) => moreIsLooser(a.supervisors, b.supervisors),
  approvers: (a, b) => compareApprovers(a.document.approvers, b.document.approvers),
  grants: ({ document: { grants: a } }, { document: { grants: b } }) =>
    combined(
      higherIsLooser(lengthOf(a?.max_ttl ?? DEFAULTS.maxGrantTtl), lengthOf(b?.max_ttl ?? DEFAULTS.maxGrantTtl)),
      ranked([false, true], a?.require_ticket ?? false, b?.require_ticket ?? false),
    ),
  input: (a, b) => compareSchemas(a.document.input, b.document.input),
  output: (a, b) => compareSchemas(a.document.output, b.document.output),
  ttl: (a, b) => higherIsLooser(a.ttl, b.ttl),
  // The sooner a conversation is forgotten, the sooner its budgets start again.
  idle: changed,
  tags: changed,
  phases: changed,
  require: requireRules,
  ensure: ensureRules,
  flow: (a, b) =>
    restriction(a.document.flow, b.document.flow, (old, next) => elseShift(old.else ?? 'ask', next.else ?? 'ask')),
  budgets,
  done: requirements,
  memory: compareMemory,
  rate: ({ rate: a }, { rate: b }) =>
    combined(higherIsLooser(a.max, b.max), higherIsTighter(a.window, b.window), perShift(a.per, b.per)),
  screen: (a, b) => restriction(a.document.screen, b.document.screen, compareScreens),
  monitors,
  containment: (a, b) => restriction(a.document.containment, b.document.containment),
  notify: (a, b) => restriction(a.document.notify, b.document.notify),
  queue: (a, b) => unordered(a.queue, b.queue),
  retain: (a, b) => unordered(a.retain, b.retain),
  partition: changed,
  location: changed,
}

export interface ContractSide extends Contract {
  readonly stream: StreamDocument
}

const outside = ({ executor }: Contract): Contract['executor'] | undefined =>
  executor === 'self' ? undefined : executor
const startsIn = ({ document: { from } }: Contract): string[] | undefined => optional(from, (phases) => [phases].flat())

const trustOf = ({ trusted = false }: ContractDocument): string =>
  typeof trusted === 'string' ? 'string' : String(trusted)

/** In a tainted run, a write with no `origins` always fails, and a read with none always passes. */
function compareOrigins({ document: a }: Contract, { document: b }: Contract): Shift {
  const [old = {}, next = {}] = [a.origins, b.origins]
  if (b.effect !== 'read' && !(a.origins && b.origins)) return reversed(restriction(a.origins, b.origins))
  return combined(...Object.keys({ ...old, ...next }).map((fact) => restriction(old[fact], next[fact])))
}

export const CONTRACT_KEYS: Keys<ContractDocument, ContractSide> = {
  description: changed,
  renamed_from: changed,
  effect: (a, b) => ranked(['read', 'reversible', 'irreversible'], a.document.effect, b.document.effect),
  actors: (a, b) => moreIsLooser(a.document.actors ?? a.stream.actors, b.document.actors ?? b.stream.actors),
  approvers: (a, b) =>
    compareApprovers(a.document.approvers ?? a.stream.approvers, b.document.approvers ?? b.stream.approvers),
  rollback: (a, b) =>
    restriction(
      a.document.rollback,
      b.document.rollback,
      () =>
        restriction(a.rollback, b.rollback, (old, next) =>
          combined(
            unordered([old.action, old.args.source], [next.action, next.args.source]),
            higherIsTighter(old.within, next.within),
          ),
        ) ?? 'changed',
    ),
  autonomous: (a, b) => reversed(restriction(a.document.autonomous, b.document.autonomous)),
  args: (a, b) => compareSchemas(a.document.args, b.document.args),
  result: (a, b) => compareSchemas(a.document.result, b.document.result),
  resource: changed,
  from: (a, b) => restriction(startsIn(a), startsIn(b), moreIsLooser),
  to: changed,
  require: requireRules,
  ensure: ensureRules,
  ask: (a, b) => ranked([false, true], a.document.ask ?? false, b.document.ask ?? false),
  once: (a, b) => restriction(a.document.once, b.document.once),
  tags: changed,
  learn: changed,
  trusted: ({ document: a }, { document: b }) =>
    typeof a.trusted === 'string' && typeof b.trusted === 'string'
      ? compareConditions(a.trusted, b.trusted)
      : ranked(['true', 'string', 'false'], trustOf(a), trustOf(b)),
  origins: compareOrigins,
  audience: (a, b) => restriction(a.document.audience, b.document.audience),
  sends_to: (a, b) => restriction(a.document.sends_to, b.document.sends_to),
  executor: (a, b) => restriction(outside(a), outside(b)),
  timeout: (a, b) => unordered(a.timeout, b.timeout),
  verifier: (a, b) =>
    restriction(a.verifier, b.verifier, (old, next) =>
      combined(
        unordered(old.role, next.role),
        ranked([false, true], old.before, next.before),
        ranked([false, true], old.after, next.after),
      ),
    ),
  redact: (a, b) => moreIsTighter(a.document.redact, b.document.redact),
  readers: (a, b) => moreIsLooser(a.document.readers, b.document.readers),
  obligations: (a, b) => moreIsTighter(a.document.obligations, b.document.obligations),
  event: changed,
}
