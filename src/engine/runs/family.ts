import type { Json } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import type { Stream } from '../../policy/compile'
import { admitsFreeText } from '../../policy/flow'
import { enforce, isInScope, memberRefusal, requireOpen } from '../access'
import { BY_PARENT, markPaused } from '../alerts'
import { reopen } from '../commands/brakes'
import { RunContext } from '../context'
import { noteRead } from '../flow/reading'
import { currentFlow, type Flow, joinFlows } from '../flow/state'
import { accountKey, charge, fits } from '../ledger'
import type { Run } from '../state/model'
import { isSuperseded } from '../timers'
import type { Transaction } from '../transaction'
import { endRun } from './end'

// Parents and children. What one run does to another is a call of its own, so that each can be replayed alone.

/** What a child takes from its parent. */
export interface Parent extends Pick<Run, 'id' | 'epoch' | 'partition' | 'scope' | 'flow'> {
  readonly root: NonNullable<Run['root']>
  readonly input: Json
}

export function parentOf(tx: Transaction, id: string): Parent {
  const context = RunContext.load(tx, id)
  enforce(memberRefusal(context, tx.caller))
  requireOpen(context)
  if (isSuperseded(context.run, tx.tenant)) throw new Problem('run-ended', 'The run is halted.')
  const { epoch, partition, scope, flow, conversation, root = { id, conversation } } = context.run
  const descendant = { account: accountKey('rate', 'descendants', {}, root.id), amount: '1' }
  if (!fits(tx, descendant, String(LIMITS.descendantsPerRun)))
    throw new Problem('run-full', `A run has a limit of ${LIMITS.descendantsPerRun} children, theirs included.`)
  charge(tx, descendant)
  const input = context.tables.start.get('')?.input ?? {}
  return { id, root, epoch, partition, scope, input, flow: currentFlow(flow) }
}

/** The actions that a new run is narrowed to, if it is. */
export function scopeOf(stream: Stream, actions: readonly string[] | undefined, parent?: Parent): Run['scope'] {
  const unknown = actions?.find((action) => !stream.contract(action))
  if (unknown !== undefined) throw new Problem('invalid', `The stream ${stream.name} has no action ${unknown}.`)
  const wider = actions?.find((action) => parent && !isInScope(stream, parent, action))
  if (wider) throw new Problem('forbidden', `A child can only narrow its parent, which may not ${wider}.`)
  return actions ? [...new Set(actions)] : parent?.scope
}

/** Call when a run completes. Even one bit of an output can tell a secret, so the audience always passes. */
export function handToParent({ run, stream, tx }: RunContext): void {
  if (!run.parent) return
  // A stream that observes holds no output to its schema.
  const taint =
    stream.observes || admitsFreeText(stream.document.output) ? ({ kind: 'child', run: run.id } as const) : undefined
  const flow = { taint, audience: currentFlow(run.flow).audience }
  tx.followUps.push({ type: 'inherit', run: run.parent, from: run.id, flow })
}

export function adopt(context: RunContext, { child }: { child: string }): void {
  context.run.children = [...(context.run.children ?? []), child]
  context.record('child.opened', { subject: child })
}

export function inherit(context: RunContext, { from, flow }: { from: string; flow: Flow }): void {
  if (context.ended || joinFlows(context.run.flow, flow) === context.run.flow) return
  noteRead(context, flow)
  context.record('flow.inherited', { subject: from })
}

/** A child pauses, resumes and ends with its parent. */
export function followParent(context: RunContext, { status }: Pick<Run, 'status'>): void {
  const { run } = context
  if (context.ended) return
  const cause = { rule: BY_PARENT, message: `Its parent is ${status}.` }
  if (status === 'open') {
    if (run.cause?.rule === BY_PARENT) reopen(context)
  } else if (status !== 'paused') endRun(context, 'halted', cause)
  else if (run.status === 'open') {
    markPaused(context, cause)
    context.record('run.paused', { status, rules: [BY_PARENT] })
  }
}
