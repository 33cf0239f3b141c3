import { canonical, sha256 } from '../../base/hash'
import { Problem } from '../../base/problem'
import { firstName } from '../../policy/contract'
import { PAUSE } from '../alerts'
import type { RunContext } from '../context'
import type { Caller } from '../directory'
import { currentFlow, joinFlows } from '../flow/state'
import { accountPrefix } from '../ledger'
import type { Conversation } from '../state/model'
import { setTimer } from '../state/tables'
import type { Transaction } from '../transaction'

// A model remembers what it has read and done after its run has ended, so the guard does too, until the conversation
// has been idle.

/** Keys belong to their opener, so nobody can join another's conversation by guessing one. */
export const conversationHash = ({ id, key: issuer, user }: Caller, key: string): string =>
  sha256(canonical(user === undefined ? [id, key] : [id, key, issuer, user])).slice(0, 32)

/** The conversation under a key, unless it has been idle. */
export function findConversation(tx: Transaction, key: string): Conversation | undefined {
  const found = tx.tables.conversations.get(key)
  if (!found?.ended || found.ended.until > tx.now) return found
  tx.tables.conversations.delete(key)
  for (const prefix of found.accounts) tx.draft.clear({ prefix, spared: new Set() })
  return undefined
}

/** An agent that opens its own runs would otherwise undo a halt with its next call. */
export function requireUnhalted({ caller }: Transaction, earlier: Conversation | undefined): void {
  if (caller.kind === 'agent' && earlier?.ended?.halted)
    throw new Problem('run-ended', `The run ${earlier.latest} was halted, and its conversation with it.`)
}

/** Makes a new run the latest of its conversation, starting where the one before it ended. */
export function joinConversation({ tx, run, stream }: RunContext, earlier: Conversation | undefined): void {
  if (!run.conversation) return
  const { key, first } = run.conversation
  const { budgets = [], monitors = [] } = stream.document
  const own = [
    ...budgets.flatMap((budget) => (budget.per === 'run' ? accountPrefix('budget', firstName(budget.id, budget)) : [])),
    ...monitors.map(({ id }) => accountPrefix('monitor', id)),
  ].map((prefix) => `${prefix}${first}/`)
  const accounts = [...new Set([...(earlier?.accounts ?? []), ...own])]
  tx.tables.conversations.put(key, { first, latest: run.id, accounts })
  if (!earlier?.ended) return
  tx.consulted.conversation = [key, earlier]
  run.actions = earlier.ended.counts
  run.flow = joinFlows(earlier.ended.flow, run.flow)
}

/** Call as a run ends, before its state is erased. */
export function leaveConversation({ tx, run, stream, openItems }: RunContext): void {
  const key = run.conversation?.key
  const conversation = key && tx.tables.conversations.get(key)
  if (!conversation) return
  const until = (run.activeAt ?? tx.now) + (stream.idle ?? stream.ttl)
  const counts = run.actions.map(({ action, count }) => ({ action, count }))
  const isUpkeep = run.cause?.rule === 'policy' || run.cause?.rule === 'recovered'
  const byOpener = tx.call.command.type === 'halt' && tx.call.caller?.id === run.opener
  // Ending a paused run must not lift its pause.
  const halted = !isUpkeep && (!!openItems.get(PAUSE) || (run.status === 'halted' && !byOpener))
  tx.tables.conversations.put(key, { ...conversation, ended: { until, counts, flow: currentFlow(run.flow), halted } })
  setTimer(tx.tables, { at: until, kind: 'conversation', id: key })
}
