import { ACTION_NAME } from '../../base/action'
import { DAY } from '../../base/duration'
import type { Json, JsonObject } from '../../base/json'
import { Problem } from '../../base/problem'
import { Policy, UNWRITTEN } from '../../policy/compile'
import type { BudgetDocument, PolicyDocument, RequireDocument, StreamDocument } from '../../policy/format'
import { checkPolicy } from '../check'
import type { PolicyDraft } from '.'
import { fieldsOf, inferSchema } from './infer'
import { type Annotation, annotated } from './render'

/** An action that went ahead. */
export interface Observed {
  /** The run whose per-run budgets it would have spent. */
  readonly run: string
  readonly action: string
  readonly args: JsonObject
  /** A trace has none. */
  readonly time?: number | undefined
}

/** A budget is this many times the most that was seen. */
const HEADROOM = 2
/** A text is taken for a choice if it has few values, each of which came up in several runs. */
const CHOICE = { calls: 20, values: 6, runs: 3 }

const GUIDE = [
  'It describes what the agent did, which is not always what it should do. Read it before you enforce it:',
  '  1. Every drafted action counts as irreversible. Set `effect: read` where it only reads.',
  '  2. Args of another shape are denied. A value or a total beyond what was seen asks a person.',
  `  3. Each budget is ${HEADROOM} times the most that was seen. Set the limits that you mean.`,
  '  4. Add what traffic cannot show: `once`, `flow`, outside executors and `done`.',
]

/** Enforces `stream` of `base`, with a contract for each observed action that has none. All else is kept. */
export function draftFromRuns(observed: readonly Observed[], stream: string, base = starter(stream)): PolicyDraft {
  const current = new Policy({
    ...base,
    streams: { [stream]: { ...base.streams[stream], mode: 'observe' } as StreamDocument },
  })
  const { mode: _, contracts: written = {}, budgets: kept = [], ...settings } = base.streams[stream] ?? {}
  const actions = [...new Set(observed.map(({ action }) => action))].sort()
  const skipped = actions.filter((action) => !ACTION_NAME.test(action)).map((name) => `${name}: it is no action name`)
  const unwritten = actions.filter((action) => current.stream(stream)?.contract(action)?.document === UNWRITTEN)
  if (unwritten.length === 0) throw new Problem('invalid', 'These runs hold no action that lacks a contract.')

  const contracts: Record<string, object> = { ...written }
  const budgets = [...kept]
  const annotations: Annotation[] = []
  const at = ['streams', stream]
  for (const action of unwritten) {
    const calls = observed.filter((call) => call.action === action)
    const fields = [...fieldsOf(calls.map(({ args }) => args))].filter(([name]) => isBoundable(name))
    const rules = fields.flatMap(([name, values]) => usualValues(name, values, calls))
    contracts[action] = {
      effect: 'irreversible',
      args: inferSchema(calls.map(({ args }) => args)),
      ...(rules.length > 0 && { require: rules.map(({ drafted }) => drafted) }),
    }
    const path = [...at, 'contracts', action]
    annotations.push(
      [path, [`Rests on ${extent(calls)}.`]],
      ...rules.map(({ basis }, index): Annotation => [[...path, 'require', index], [basis]]),
    )
    const amounts = fields.filter(([, values]) => values.length === calls.length && values.every(isAmount))
    for (const field of [undefined, ...amounts.map(([name]) => name)]) {
      for (const { drafted, basis } of budgetsFor(action, field, calls))
        annotations.push([[...at, 'budgets', budgets.push(drafted) - 1], [basis]])
    }
  }

  const approvers = base.streams[stream]?.approvers ?? { role: 'approver' }
  const roles = base.streams[stream]?.approvers ? base.roles : [...new Set([...(base.roles ?? []), approvers.role])]
  const streams = { ...base.streams, [stream]: { ...settings, approvers, contracts, budgets } }
  const policy = annotated([`Drafted from ${extent(observed)}.`, ...GUIDE], { ...base, roles, streams }, annotations)
  const error = checkPolicy(policy, { allowLoopback: true }).findings.find(({ severity }) => severity === 'error')
  if (error) throw new Problem('invalid', `No policy can be drafted. ${error.path}: ${error.message}`)
  return { policy, contracts: unwritten.length, skipped }
}

const starter = (stream: string): PolicyDocument => ({
  version: 1,
  roles: ['app', 'agent'],
  streams: { [stream]: { openers: ['app'], actors: ['agent'], contracts: {} } },
})

/** A rule or a budget, and what it rests on. */
interface Marked<Drafted> {
  readonly drafted: Drafted
  readonly basis: string
}

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
const runsOf = (calls: readonly Observed[]): number => new Set(calls.map(({ run }) => run)).size
const extent = (calls: readonly Observed[]): string =>
  `${plural(calls.length, 'call')} in ${plural(runsOf(calls), 'run')}`

/** The range of an id says nothing, and CEL must be able to name the field. */
const isBoundable = (name: string): boolean =>
  /^[A-Za-z]\w{0,39}$/.test(name) && !/^(?:in|true|false|null)$|(?:^|_)(?:id|number)$|[a-z](?:Id|ID|Number)$/.test(name)

const isAmount = (value: Json): boolean => typeof value === 'number' && value >= 0 && value < 1e9

function usualValues(name: string, values: readonly Json[], calls: readonly Observed[]): Marked<RequireDocument>[] {
  const rule = (that: string, usual: string): Marked<RequireDocument> => ({
    drafted: {
      id: `usual-${name}`,
      that: values.length < calls.length ? `!has(args.${name}) || ${that}` : that,
      message: `${name} is usually ${usual}.`,
      else: 'ask',
    },
    basis: `Rests on ${plural(values.length, 'value')}.`,
  })
  if (values.every((value) => typeof value === 'number')) {
    const sorted = values.toSorted((a, b) => a - b)
    const [least, most] = [sorted[0], sorted.at(-1)]
    return [rule(`args.${name} >= ${least} && args.${name} <= ${most}`, `from ${least} to ${most}`)]
  }
  const choices = [...new Set(values)].sort()
  const isChoice = (value: Json): boolean =>
    typeof value === 'string' &&
    /^[\w-]{1,32}$/.test(value) &&
    runsOf(calls.filter(({ args }) => args[name] === value)) >= CHOICE.runs
  if (values.length < CHOICE.calls || choices.length > CHOICE.values || !choices.every(isChoice)) return []
  return [rule(`args.${name} in [${choices.map((each) => `'${each}'`).join(', ')}]`, `one of ${choices.join(', ')}`)]
}

/** On the number of calls or, given a field, on its sum. */
function budgetsFor(action: string, field: string | undefined, calls: readonly Observed[]): Marked<BudgetDocument>[] {
  const amountOf = ({ args }: Observed): number => (field ? (args[field] as number) : 1)
  const budget = (span: 'run' | 'day', most: number): Marked<BudgetDocument> => ({
    drafted: {
      id: `${action.slice(0, 76)}.${field ?? 'calls'}-per-${span}`,
      actions: [action],
      ...(field && { sum: `args.${field}` }),
      max: Math.ceil(most * HEADROOM),
      ...(span === 'run' ? { per: 'run' } : { per: 'stream', window: '24h' }),
      else: 'ask',
    },
    basis: `The most in one ${span} was ${Number(most.toPrecision(12))}, over ${extent(calls)}.`,
  })

  const byRun = new Map<string, number>()
  for (const call of calls) byRun.set(call.run, (byRun.get(call.run) ?? 0) + amountOf(call))
  const perRun = budget(
    'run',
    [...byRun.values()].reduce((most, total) => Math.max(most, total)),
  )
  if (calls.some(({ time }) => time === undefined)) return [perRun]

  const timed = calls.map((call) => ({ time: call.time ?? 0, amount: amountOf(call) })).sort((a, b) => a.time - b.time)
  let [oldest, total, most] = [0, 0, 0]
  for (const { time, amount } of timed) {
    for (let old = timed[oldest]; old && old.time <= time - DAY; old = timed[++oldest]) total -= old.amount
    total += amount
    most = Math.max(most, total)
  }
  return [perRun, budget('day', most)]
}
