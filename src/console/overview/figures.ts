import type { Metric, Statistic } from '../../api/audit'
import type { Verdict } from '../../api/steps'
import { DAY, HOUR } from '../../base/duration'

/** A period is `count` bars, each `size` long, of which the last holds the present. */
export const PERIODS = {
  '24h': { label: 'Last 24 hours', count: 24, size: HOUR },
  '7d': { label: 'Last 7 days', count: 28, size: 6 * HOUR },
  '30d': { label: 'Last 30 days', count: 30, size: DAY },
} as const

export type Period = (typeof PERIODS)[keyof typeof PERIODS]

export const startOf = ({ count, size }: Period, now: number): number => (Math.floor(now / size) - count + 1) * size

export const total = (rows: readonly Statistic[], metric: Metric, name?: string): number =>
  rows.reduce((sum, row) => (row.metric === metric && row.name === (name ?? row.name) ? sum + row.value : sum), 0)

export type Bucket = { readonly start: number } & Record<Verdict, number>

export function verdictsOverTime(rows: readonly Statistic[], period: Period, now: number): Bucket[] {
  const first = startOf(period, now)
  const buckets = Array.from({ length: period.count }, (_, index) => {
    return { start: first + index * period.size, allow: 0, ask: 0, deny: 0 }
  })
  for (const { metric, name, hour, value } of rows) {
    const bucket = metric === 'verdict' && buckets[Math.floor((Date.parse(hour) - first) / period.size)]
    if (bucket) bucket[name as Verdict] += value
  }
  return buckets
}

export interface RuleCount {
  readonly stream: string
  readonly rule: string
  readonly count: number
}

/** Largest first. Two streams may each have a rule of one name. */
export function ranked(rows: readonly Statistic[], metric: Metric): RuleCount[] {
  const counts = new Map<string, RuleCount>()
  for (const { stream, name: rule, value } of rows.filter((row) => row.metric === metric)) {
    const key = `${stream} ${rule}`
    counts.set(key, { stream, rule, count: (counts.get(key)?.count ?? 0) + value })
  }
  return [...counts.values()].sort((a, b) => b.count - a.count)
}

export interface AskingRule extends RuleCount {
  /** How many of its requests ended in the period, whenever they were made, and how many of those were approved. */
  readonly ended: number
  readonly approved: number
  readonly noisy: boolean
}

/** A rule that asks often and is nearly always approved teaches people to approve without reading. */
const NOISY = { approvals: 5, share: 0.8 }

export const askingRules = (rows: readonly Statistic[]): AskingRule[] =>
  ranked(rows, 'asked_by_rule').map((asked) => {
    const own = rows.filter(({ stream, name }) => stream === asked.stream && name === asked.rule)
    const ended = total(own, 'ended_by_rule')
    // Hours that were counted before endings were hold approvals alone.
    const endedIn = new Set(own.flatMap(({ metric, hour }) => (metric === 'ended_by_rule' ? hour : [])))
    const approved = total(
      own.filter(({ hour }) => endedIn.has(hour)),
      'approved_by_rule',
    )
    return { ...asked, ended, approved, noisy: approved >= NOISY.approvals && approved >= NOISY.share * ended }
  })

export interface Jump {
  readonly principal: string
  readonly recent: number
  /** What its earlier rate would give in the same time. */
  readonly usual: number
}

/** "Recent" is this hour and the one before, since this hour may have only just begun. */
const JUMP = { span: 2 * HOUR, denials: 5, times: 3 }

export function denialJumps(rows: readonly Statistic[], since: number, now: number): Jump[] {
  const boundary = now - (now % HOUR) + HOUR - JUMP.span
  const tallies = new Map<string, { recent: number; earlier: number }>()
  for (const { name, hour, value } of rows.filter(({ metric }) => metric === 'denied_principal')) {
    const tally = tallies.get(name) ?? { recent: 0, earlier: 0 }
    tally[Date.parse(hour) >= boundary ? 'recent' : 'earlier'] += value
    tallies.set(name, tally)
  }
  return [...tallies]
    .map(([principal, { recent, earlier }]) => ({
      principal,
      recent,
      usual: (earlier * JUMP.span) / (boundary - since),
    }))
    .filter(({ recent, usual }) => recent >= JUMP.denials && recent >= JUMP.times * usual)
    .sort((a, b) => b.recent - a.recent)
}
