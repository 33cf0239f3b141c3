import { Problem } from '../../base/problem'
import { brakeRefusal, enforce, requireActive, requireLive, requireOpen, supervisorRefusal } from '../access'
import { BY_HAND, markPaused, PAUSE } from '../alerts'
import type { RunContext } from '../context'
import { endRun } from '../runs/end'
import { judge } from '../steps/judge'
import { renewTasks, setOpenItem } from '../tasks'
import { decideProposal } from './propose'

export function pause(context: RunContext): void {
  const { caller } = context.tx
  enforce(brakeRefusal(context, caller))
  requireOpen(context)
  markPaused(context, { rule: BY_HAND, message: `${caller.id} paused the run.` })
  context.record('run.paused', { status: 'paused' })
}

export function resume(context: RunContext): void {
  const { run, tx } = context
  enforce(supervisorRefusal(context, tx.caller, 'resume'))
  requireLive(context)
  if (run.status !== 'paused') throw new Problem('wrong-status', 'The run is not paused.')
  requireActive(tx)
  reopen(context)
}

/** Decides the queue in order. If one of its steps pauses or ends the run again, the rest go on waiting. */
export function reopen(context: RunContext): void {
  const { run, openItems } = context
  Object.assign(run, { status: 'open', cause: null })
  context.tellChildren()
  setOpenItem(context, PAUSE, undefined)
  renewTasks(context)
  context.record('run.resumed', { status: 'open' })
  for (const { step: id, status } of openItems.values()) {
    if (context.run.status !== 'open') return
    const step = id && status === 'queued' ? context.step(id) : undefined
    if (step?.status === 'queued') decideProposal(context, judge(context, step), { type: 'step.decided' })
  }
}

export function halt(context: RunContext): void {
  const { caller } = context.tx
  if (caller.id !== context.run.opener) enforce(brakeRefusal(context, caller))
  requireLive(context)
  endRun(context, 'halted', { rule: 'halted', message: `${caller.id} halted the run.` })
}
