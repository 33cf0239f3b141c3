import { Problem, type ProblemData } from '../base/problem'
import type { Head } from '../receipts/format'
import { type Call, HANDLERS, isQuery } from './commands'
import type { Lookup } from './directory'
import { conversationHash } from './runs/conversation'
import { type Changes, Draft, type State } from './state/store'
import { streamTables } from './state/tables'
import { needsSweep } from './timers'
import { type Entry, Transaction, type World } from './transaction'
import type { Execution } from './upstream'

export type Reply<Value = unknown> = { readonly value: Value } | { readonly problem: ProblemData }

export interface Decision {
  /** One for each call, in order. */
  readonly replies: Reply[]
  readonly changes: Changes
  /** Receipts to sign, and to store in one transaction with the changes, before any reply leaves. */
  readonly entries: Entry[]
  readonly executions: Execution[]
  readonly head: Head
}

/** Nothing was decided. Load these into the directory, and decide again. */
export interface Missing {
  readonly missing: readonly Lookup[]
}

/**
 * Decides calls in order against a stream's state. Synchronous and pure: it reads `state` and `world`, and returns
 * all that should happen as data. An error other than a refusal is thrown, and then nothing is to be kept.
 *
 * A query changes nothing, so decide its `overdueCalls` first. Any other call applies its run's deadlines itself.
 */
export function decide(state: State, head: Head, world: World, calls: readonly Call[]): Decision | Missing {
  const changes = new Draft(state)
  const replies: Reply[] = []
  const entries: Entry[] = []
  const executions: Execution[] = []
  const missing: Lookup[] = []

  function attempt(call: Call): Reply {
    const tx = new Transaction(changes, head, world, call)
    const handle = HANDLERS[call.command.type] as (tx: Transaction, command: Call['command']) => unknown
    try {
      // Reading the caller refuses one who has been revoked.
      if (call.caller) void tx.caller
      const value = handle(tx, call.command)
      changes.apply(tx.draft)
      entries.push(...tx.entries)
      executions.push(...tx.executions)
      head = tx.head
      for (const command of tx.followUps) attempt({ caller: null, command })
      return value instanceof Problem ? { problem: value.data } : { value }
    } catch (error) {
      if (error instanceof Problem) return { problem: error.data }
      throw error
    } finally {
      missing.push(...tx.missing)
    }
  }

  for (const call of calls) {
    if (!isQuery(call.command)) overdueCalls(changes, world, [call]).forEach(attempt)
    // The calls of a batch share one idempotency key, so one mismatch refuses the rest.
    const previous = replies.at(-1)
    const mismatched = previous && 'problem' in previous && previous.problem.code === 'idempotency-mismatch'
    replies.push(mismatched ? previous : attempt(call))
    if (missing.length > 0) return { missing }
  }
  return { replies, changes, entries, executions, head }
}

/** For a directory that is all in memory. */
export function decideLoaded(...given: Parameters<typeof decide>): Decision {
  const decision = decide(...given)
  if ('missing' in decision) throw new Error(`the directory has not loaded ${JSON.stringify(decision.missing)}`)
  return decision
}

/** The guard's own calls that apply the passed deadlines of the runs that `calls` name. An alarm can fire late. */
export function overdueCalls(
  state: State,
  { directory, now }: Pick<World, 'directory' | 'now'>,
  calls: readonly Call[],
): Call[] {
  const { runs, conversations } = streamTables(new Draft(state))
  function runsOf({ caller, command }: Call): string[] {
    if ('run' in command) return [command.run]
    if (command.type === 'open' && command.parent) return [command.parent]
    if (command.type !== 'open' || !command.conversation || !caller) return []
    const everyPartition = conversations.within(conversationHash(caller, command.conversation))
    return everyPartition.values().map(({ latest }) => latest)
  }
  const named = new Set(calls.flatMap(runsOf))
  // A child ends with its parent, so the parent's deadlines are its own.
  for (const id of named) named.add(runs.get(id)?.parent ?? id)
  return [...named].flatMap((id) => {
    const run = runs.get(id)
    return run && needsSweep(run, directory.tenant, now) ? [{ caller: null, command: { type: 'sweep', run: id } }] : []
  })
}
