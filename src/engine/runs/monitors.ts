import type { Monitor } from '../../policy/compile'
import { escalate, notify } from '../alerts'
import type { RunContext } from '../context'
import { accountKey, charge, consultTotal, readAccount, runAccountKey, writeAccount } from '../ledger'
import type { Reservation } from '../state/model'
import type { Step } from '../state/step'
import { addJob } from '../state/tables'
import { endRun } from './end'

/** Denials by a brake say nothing of what the agent tried. */
const NOT_PROBING = new Set(['suspended', 'stopped', 'revoked'])

/** Counts a denied proposal, and stops an agent that keeps probing. */
export function countDenial(context: RunContext, step: Step): void {
  if (step.reasons.some(({ rule }) => NOT_PROBING.has(rule))) return
  const tripped = context.stream.monitors.filter((monitor) => trips(context, monitor, step.proposer.id))
  // A halt closes the run's chain, so it goes last.
  for (const monitor of tripped.sort((a, b) => Number(a.response === 'halt') - Number(b.response === 'halt'))) {
    if (!context.ended) respond(context, monitor, step)
  }
}

/** A denial is counted after its receipt, so the counts that a replay needs are noted before. */
export function consultMonitors(context: RunContext, proposer: string): void {
  for (const monitor of context.stream.monitors) {
    if (monitor.per === 'principal' || context.run.conversation || context.run.root || context.run.children)
      consultTotal(context.tx, denialReservation(context, monitor, proposer))
  }
}

const denialReservation = ({ run }: RunContext, { id, per, window }: Monitor, proposer: string): Reservation => ({
  account: per === 'run' ? runAccountKey('monitor', id, {}, run) : accountKey('monitor', id, { principal: proposer }),
  amount: '1',
  window,
})

function trips(context: RunContext, monitor: Monitor, proposer: string): boolean {
  const { tx } = context
  const reservation = denialReservation(context, monitor, proposer)
  const { account, window } = reservation
  if (Number(consultTotal(tx, reservation)) + 1 >= monitor.denials) {
    // Counting starts again, or the first denial after a resume would trip it at once.
    writeAccount(tx, account, { ...readAccount(tx, account, window), total: '0', spent: [] })
    return true
  }
  charge(tx, reservation)
  return false
}

function respond(context: RunContext, { id, denials, response }: Monitor, step: Step): void {
  const { tx, run } = context
  const principal = step.proposer.id
  const cause = { rule: id, message: `The monitor ${id} saw ${denials} denials, the last of them to ${principal}.` }
  context.record('monitor.tripped', { rules: [id], decision: response, subject: principal, step: step.id })
  if (response === 'halt') endRun(context, 'halted', cause)
  else if (response === 'pause') escalate(context, cause, step)
  else {
    tx.tables.suspending.put(principal, true)
    const job = { id: tx.world.random(), at: tx.now, attempts: 0 }
    addJob(tx.tables, { ...job, kind: 'suspend', principal, monitor: id, run: run.id })
    notify(context, 'principal.suspended', { ...step, reasons: [cause] })
  }
}
