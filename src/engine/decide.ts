import { Problem, type ProblemData } from '../base/problem'
import type { Head } from '../receipts/format'
import { type Call, HANDLERS } from './commands'
import { type Changes, Draft, type State } from './state/store'
import { StreamTables } from './state/tables'
import { needsSweep } from './timers'
import { type Entry, type Execution, Transaction, type World } from './transaction'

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

/**
 * Decides calls in order against a stream's state. Synchronous and pure: it reads `state` and `world`, and returns
 * all that should happen as data. An error other than a refusal is thrown, and then nothing is to be kept.
 */
export function decide(state: State, head: Head, world: World, calls: readonly Call[]): Decision {
  const draft = new Draft(state)
  const { runs } = new StreamTables(draft)
  const decision = {
    replies: [] as Reply[],
    changes: draft,
    entries: [] as Entry[],
    executions: [] as Execution[],
    head,
  }

  function attempt(call: Call): Reply {
    const tx = new Transaction(draft, decision.head, world, call)
    const handle = HANDLERS[call.command.type] as (tx: Transaction, command: Call['command']) => unknown
    try {
      // Reading the caller refuses one who has been revoked.
      if (call.caller) void tx.caller
      const value = handle(tx, call.command)
      draft.apply(tx.draft)
      decision.entries.push(...tx.entries)
      decision.executions.push(...tx.executions)
      decision.head = tx.head
      return value instanceof Problem ? { problem: value.data } : { value }
    } catch (error) {
      if (error instanceof Problem) return { problem: error.data }
      throw error
    }
  }

  for (const call of calls) {
    const run = 'run' in call.command ? runs.get(call.command.run) : undefined
    if (run && needsSweep(run, world.directory.tenant, world.now))
      attempt({ caller: null, command: { type: 'sweep', run: run.id } })
    // The calls of a batch share one idempotency key, so one mismatch refuses the rest.
    const previous = decision.replies.at(-1)
    const mismatched = previous && 'problem' in previous && previous.problem.code === 'idempotency-mismatch'
    decision.replies.push(mismatched ? previous : attempt(call))
  }
  return decision
}
