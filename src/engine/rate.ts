import { Problem } from '../base/problem'
import type { Stream } from '../policy/compile'
import type { RunContext } from './context'
import { accountKey, charge, readAccount, writeAccount } from './ledger'
import type { Transaction } from './transaction'

/** Counts a call, or gives its refusal. Return that rather than throw it: the breach's receipt must be kept. */
export function countCall(tx: Transaction, stream: Stream, context?: RunContext): Problem | undefined {
  const { max, window, per } = stream.rate
  // A run that is being opened has no count of its own yet, so its opener's is used.
  const run = per === 'run' ? context?.run.id : undefined
  const key = accountKey('rate', per, run ? {} : { principal: tx.caller.id }, run)
  const account = readAccount(tx, key, window)
  if (Number(account.total) < max) {
    charge(tx, { account: key, amount: '1', window })
    return undefined
  }
  const until = (account.spent[0]?.[1] ?? tx.now) + window
  if ((account.breachedUntil ?? 0) <= tx.now) {
    writeAccount(tx, key, { ...account, breachedUntil: until })
    if (context) context.record('rate.exceeded')
    else tx.record('rate.exceeded', { policy: stream.policy.hash }, {}, 0)
  }
  return rateLimited(until, tx.now, per === 'run' && !run ? 'opener' : per)
}

export function rateLimited(until: number, now: number, per: 'run' | 'opener' | 'principal'): Problem {
  const seconds = Math.max(1, Math.ceil((until - now) / 1000))
  const detail = `This ${per} is over the stream's rate. Try again in ${seconds} s.`
  return new Problem('rate-limited', detail, { retry_after: seconds, until, per })
}
