import type { PublicKey, Receipt } from '../../src/api/receipts'
import { groupBy, type Segments, verifyArchive } from './archive'
import { type Effect, SMALL, type Witness } from './workload'

/** All that a chaos run leaves behind. */
export interface Evidence extends Readonly<Witness> {
  readonly segments: Segments
  readonly keys: readonly PublicKey[]
  readonly budget: number
}

const repeated = (keys: readonly string[]): string[] =>
  [...groupBy(keys, String)].flatMap(([key, same]) => (same.length > 1 ? [`${key} ${same.length} times`] : []))

/** Each promise, with what breaks it. */
export function check(evidence: Evidence): Record<string, string[]> {
  const { logs, problems } = verifyArchive(evidence.segments, evidence.keys)
  const receipts = [...logs.values()].flat()
  const hashes = new Set(receipts.map(({ hash }) => hash))
  const started = new Map(receipts.filter(({ status }) => status === 'running').map((each) => [each.step, each]))
  const failed = new Set(receipts.filter(({ status }) => status === 'failed').map(({ step }) => step))
  const { effects } = evidence
  return {
    'every chain verifies from R2 alone': problems,
    'every answered receipt exists': evidence.receipts.filter((hash) => !hashes.has(hash)),
    'every receipt reached the collector, in order': [...logs].flatMap(([name, log]) => {
      const taken = new Set(evidence.exported.filter((receipt) => receipt.log === log[0]?.log).map(({ hash }) => hash))
      return [...taken].join() === log.map(({ hash }) => hash).join() ? [] : [name]
    }),
    'no retry had a second effect': miscounted(evidence, receipts),
    'every payment has a receipt': effects.flatMap(({ step }) => (started.has(step) ? [] : [step])),
    'no step was performed twice': repeated(effects.map(({ step }) => step)),
    'no invoice was paid twice': repeated(effects.map(({ customer, invoice }) => `${customer}/${invoice}`)),
    'no budget is overspent': overspentBudgets(evidence),
    'no grant is overspent': overspentGrants(evidence, ({ step }) => started.get(step)?.grant),
    'no payment that was made is recorded as failed': effects.flatMap(({ step }) => (failed.has(step) ? [step] : [])),
    'no refresh token was lost': evidence.spentTokens,
    // Otherwise the checks above could not have failed.
    'a retry, a poll and a refresh were seen': ['retry', 'poll', 'refresh'].filter(
      (each) => !evidence.quirks.has(each),
    ),
    'every limit was reached': ['once', 'total', 'small'].filter(
      (rule) => !receipts.some(({ rules }) => rules?.includes(rule)),
    ),
  }
}

/** Callers retry until they are answered, so each thing that happened was answered exactly once. */
function miscounted({ runs, steps, grants }: Evidence, receipts: readonly Receipt[]): string[] {
  const answers = {
    'run.opened': runs.length,
    'run.ended': runs.length,
    'step.proposed': steps.length,
    'grant.issued': grants.size,
  }
  return Object.entries(answers).flatMap(([type, answered]) => {
    const logged = receipts.filter((receipt) => receipt.type === type).length
    return logged === answered ? [] : [`${logged} ${type} receipts for ${answered} answers`]
  })
}

function overspentBudgets({ effects, budget }: Evidence): string[] {
  return [...groupBy(effects, ({ customer }) => customer)].flatMap(([customer, own]) => {
    const total = own.reduce((sum, { amount }) => sum + amount, 0)
    return total > budget ? [`${customer} was paid ${total} of ${budget}`] : []
  })
}

function overspentGrants({ effects, grants }: Evidence, grantOf: (effect: Effect) => string | undefined): string[] {
  const large = effects.filter(({ amount }) => amount > SMALL)
  return [...groupBy(large, (effect) => `${grantOf(effect) ?? 'none'} ${effect.customer}`)].flatMap(([key, uses]) => {
    const [grant = ''] = key.split(' ')
    return uses.length > (grants.get(grant) ?? 0) ? [`grant ${key}: ${uses.length} uses`] : []
  })
}
