import { add, type Decimal, exceeds, subtract } from '../base/decimal'
import { parseDuration } from '../base/duration'
import { sha256 } from '../base/hash'
import { firstName } from '../policy/contract'
import type { BudgetDocument } from '../policy/format'
import type { Spellings } from '../policy/key'
import type { RunContext } from './context'
import type { Account, Reservation, Run } from './state/model'
import type { ExecutedStep, Step } from './state/step'
import { runPrefix, setTimer } from './state/tables'
import type { Transaction } from './transaction'

// Budgets, `once` keys, grant uses, rates and monitors are all accounts here. An account is one row however much
// it has seen, so a check costs the same with a hundred entries behind it or a million.

/** Past this many entries, what is spent close together shares one. It lapses late by under a slice, and never early. */
const EXACT_ENTRIES = 16
const SLICES_PER_WINDOW = 32

/** The window of a budget that has none. Its dates are kept all the same, in case a later policy gives it one. */
export const FOREVER = Number.MAX_SAFE_INTEGER

const EMPTY: Account = { total: '0', spent: [] }
const SHARED = 'ledger/'

export type AccountKind = 'budget' | 'once' | 'grant' | 'rate' | 'monitor'

export const accountPrefix = (kind: AccountKind, name: string, run?: string): string =>
  `${run ? runPrefix(run) : SHARED}${kind}/${name}/`

export const budgetPrefix = (budget: BudgetDocument): string => accountPrefix('budget', firstName(budget.id, budget))

/** Whose account it is: each part that it has narrows it. */
export interface Owner {
  readonly partition?: string
  readonly principal?: string | undefined
  /** A business key. It is hashed, because it must not outlive its run in the clear. */
  readonly key?: string | undefined
}

/** With `run`, the account ends with it. */
export function accountKey(kind: AccountKind, name: string, owner: Owner, run?: string): string {
  const { partition = '', principal = '', key } = owner
  const hashed = key === undefined ? '' : sha256(key).slice(0, 32)
  return `${accountPrefix(kind, name, run)}${partition}/${hashed}/${principal}`
}

/** An account that is `per: run`. A child uses its root's, and the runs of a conversation share one that outlasts them. */
export function runAccountKey(kind: AccountKind, name: string, owner: Owner, run: Run): string {
  const { id, conversation } = run.root ?? run
  return conversation
    ? accountKey(kind, name, { ...owner, partition: conversation.first })
    : accountKey(kind, name, owner, id)
}

const FOLDED_SINCE_REVISION = 4

/**
 * The accounts of a business key. Revision 3 stored only a hash of the key as it was written, which cannot be
 * folded afterwards. So its likely spellings are read too.
 */
export function keyedAccounts(
  { world }: Transaction,
  key: Spellings | undefined,
  accountOf: (key: string | undefined) => string,
): Pick<Reservation, 'account' | 'also'> {
  if (!key || (world.revision ?? Infinity) < FOLDED_SINCE_REVISION) return { account: accountOf(key?.written) }
  const others = [...new Set([key.written, ...key.likely])].filter((other) => other !== key.folded)
  return { account: accountOf(key.folded), ...(others.length > 0 && { also: others.map(accountOf) }) }
}

const accountsOf = ({ account, also = [] }: Omit<Reservation, 'amount'>): string[] => [account, ...also]

export const isShared = ({ account }: Pick<Reservation, 'account'>): boolean => account.startsWith(SHARED)

/** Whether another run can change it, as a child can its parent's budgets. */
export const isContested = ({ account }: Pick<Reservation, 'account'>): boolean =>
  isShared({ account }) || /^work\/[^/]+\/(?:budget|monitor)\//.test(account)

/** The account as it stands now, less what has slid out of the window. */
export function readAccount(tx: Pick<Transaction, 'tables' | 'now'>, key: string, window: number | undefined): Account {
  const account = tx.tables.accounts.get(key) ?? EMPTY
  if (window === undefined) return account
  let { total } = account
  let lapsed = 0
  for (const [, to, amount] of account.spent) {
    if (to > tx.now - window) break
    total = subtract(total, amount)
    lapsed++
  }
  return { ...account, total, spent: lapsed > 0 ? account.spent.slice(lapsed) : account.spent, window }
}

/** A total that a verdict rests on, noted for replay. */
export function consultTotal(tx: Transaction, reservation: Omit<Reservation, 'amount'>): Decimal {
  return accountsOf(reservation).reduce((sum, account) => {
    const { total } = readAccount(tx, account, reservation.window)
    if (isContested(reservation)) {
      tx.consulted.ledger ??= {}
      tx.consulted.ledger[account] ??= total
    }
    return add(sum, total)
  }, '0')
}

export const fits = (tx: Transaction, reservation: Reservation, max: Decimal): boolean =>
  !exceeds(add(consultTotal(tx, reservation), reservation.amount), max)

/** Whether a `once` key that a step reserved is also taken by an earlier step, which has turned out to have happened. */
export const isTakenTwice = (tx: Transaction, reservation: Reservation): boolean =>
  exceeds(consultTotal(tx, reservation), '1')

function reserve(tx: Transaction, { account: key, amount, window }: Reservation): void {
  const account = readAccount(tx, key, window)
  writeAccount(tx, key, { ...account, total: add(account.total, amount) })
}

/** Starts the window of an amount that was reserved. */
function spend(tx: Transaction, { account: key, amount, window }: Reservation): void {
  if (window === undefined) return
  const account = readAccount(tx, key, window)
  writeAccount(tx, key, { ...account, spent: withEntry(account.spent, tx.now, amount, window) })
}

export function charge(tx: Transaction, reservation: Reservation): void {
  reserve(tx, reservation)
  spend(tx, reservation)
}

/** Returns an amount that is reserved or, given `spentAt`, one that was spent then and has not lapsed. */
function release(tx: Transaction, { account: key, amount, window }: Reservation, spentAt: number | undefined): void {
  // A parent's budgets are erased before its children end.
  if (!isShared({ account: key }) && !tx.tables.accounts.get(key)) return
  // Not lapsed by the reservation's window: the policy may have a longer one by now.
  const account = readAccount(tx, key, undefined)
  let { spent } = account
  if (spentAt !== undefined && window !== undefined) {
    const index = spent.findIndex(([from, to]) => from <= spentAt && spentAt <= to)
    const entry = spent[index]
    if (!entry) return
    spent = spent.with(index, [entry[0], entry[1], subtract(entry[2], amount)])
  }
  writeAccount(tx, key, { ...account, total: subtract(account.total, amount), spent })
}

function withEntry(spent: Account['spent'], now: number, amount: Decimal, window: number): Account['spent'] {
  const [from, to, sum] = spent.at(-1) ?? [-Infinity, -Infinity, '0']
  // Also where the clock has gone back, so that entries stay in order.
  const shares = to >= now || (spent.length >= EXACT_ENTRIES && now - from < window / SLICES_PER_WINDOW)
  return shares ? spent.with(-1, [from, Math.max(to, now), add(sum, amount)]) : [...spent, [now, now, amount]]
}

export function writeAccount(tx: Transaction, key: string, account: Account): void {
  const { total, spent, window = FOREVER, hasTimer } = account
  const newest = spent.at(-1)
  if (total === '0' && !hasTimer) tx.tables.accounts.delete(key)
  else if (hasTimer || !newest || window === FOREVER || !isShared({ account: key }))
    tx.tables.accounts.put(key, account)
  else {
    setTimer(tx.tables, { at: newest[1] + window, kind: 'account', id: key })
    tx.tables.accounts.put(key, { ...account, hasTimer: true })
  }
}

/** Drops an idle account once all of it has lapsed, under the active policy's window as well as its own. */
export function pruneAccount(tx: Transaction, key: string): void {
  const budget = tx.stream()?.document.budgets?.find((each) => key.startsWith(budgetPrefix(each)))
  const current = budget ? (budget.window ? parseDuration(budget.window) : FOREVER) : 0
  const window = Math.max(current, tx.tables.accounts.get(key)?.window ?? 0)
  writeAccount(tx, key, { ...readAccount(tx, key, window), hasTimer: false })
}

const includes = (list: readonly Reservation[] | undefined, { account, amount }: Reservation): boolean =>
  list?.some((other) => other.account === account && other.amount === amount) ?? false

export const hasReserved = (step: Step, reservation: Reservation): boolean =>
  accountsOf(reservation).some((account) => includes(step.reservations, { ...reservation, account }))

/** Makes the step's reservations exactly `wanted`. `count()` follows: a step counts unless they are undefined. */
export function withReservations<S extends Step>(
  context: RunContext,
  step: S,
  wanted: readonly Reservation[] | undefined,
): S {
  const { reservations, spentAt, action } = step
  for (const each of reservations ?? []) if (!includes(wanted, each)) release(context.tx, each, spentAt)
  for (const each of wanted ?? []) if (!includes(reservations, each)) reserve(context.tx, each)
  const change = Number(wanted !== undefined) - Number(reservations !== undefined)
  if (change !== 0 && !context.ended) context.updateActionLog(action, ({ count }) => ({ count: count + change }))
  return { ...step, reservations: wanted }
}

export const released = <S extends Step>(context: RunContext, step: S): S => withReservations(context, step, undefined)

/** Starts the windows of the step's reservations, once. */
export function spent({ tx }: RunContext, step: ExecutedStep): ExecutedStep {
  if (step.spentAt !== undefined) return step
  for (const each of step.reservations ?? []) spend(tx, each)
  return { ...step, spentAt: tx.now }
}

/** Releases a step that has run. Until its executor has reported, it remembers what it would have to reserve again. */
export function givenBack(context: RunContext, step: ExecutedStep): ExecutedStep {
  return { ...released(context, step), returned: step.outcome.hash ? undefined : step.reservations }
}
