import type { RunView } from '../../api/runs'
import type { StepView } from '../../api/steps'
import { Problem } from '../../base/problem'
import { enforce, readerRefusal } from '../access'
import type { Admission } from '../admit'
import { backfill } from '../backfill'
import { RunContext } from '../context'
import type { Caller } from '../directory'
import { pin, recall, remember } from '../idempotency'
import { inbox } from '../queries/inbox'
import { getAbilities, getContext, getRun, getStep, listContracts, listSteps, reviewStep } from '../queries/run'
import { activity, grantUses, listLessons, listRuns } from '../queries/stream'
import { absorb, haltRecovered, recover } from '../recovery'
import { adopt, followParent, inherit } from '../runs/family'
import { reviewLesson, withdrawLesson } from '../runs/memory'
import { reinstate, retire } from '../runs/retire'
import type { IdempotencyRecord } from '../state/model'
import type { Step } from '../state/step'
import { fire, sweep } from '../timers'
import type { Transaction } from '../transaction'
import { finishJob, noteErasure } from '../upkeep'
import { postpone } from '../upstream'
import { viewRun, viewStep } from '../views'
import { answerApproval, answerVerification } from './approve'
import { halt, pause, resume } from './brakes'
import { cancel, claim } from './claim'
import { complete } from './complete'
import { answerConfirmation } from './confirm'
import { noteEvent, type OpenCommand, open } from './open'
import { propose } from './propose'
import { executed, report } from './report'
import { resolve, rollBack } from './supervise'

/** A handler that throws a problem changes nothing. One that returns a problem keeps its changes and receipts. */
type Handler<Input, Output> = (tx: Transaction, command: Input) => Output | Problem
type InRun<Input, Output> = (context: RunContext, command: Input) => Output | Problem
type OnRun<Input> = Input & { readonly run: string }

const reads =
  <Input, Output>(query: InRun<Input, Output>): Handler<OnRun<Input>, Output> =>
  (tx, command) =>
    query(RunContext.load(tx, command.run), command)

/** How a command's outcome is shown, and how it is shown again to a retry with the same idempotency key. */
interface Answer<Outcome, Output> {
  show(context: RunContext, outcome: Outcome): Output
  keep(context: RunContext, outcome: Outcome): Omit<IdempotencyRecord, 'fingerprint'>
  restore(context: RunContext, record: IdempotencyRecord): Outcome
}

function changes<Input, Outcome, Output>(
  act: InRun<Input, Outcome>,
  answer: Answer<Outcome, Output>,
): Handler<OnRun<Input>, Output> {
  return (tx, command) => {
    const context = RunContext.load(tx, command.run)
    const record = recall(tx, context)
    if (record) return answer.show(context, answer.restore(context, record))
    const outcome = act(context, command)
    context.save()
    if (outcome instanceof Problem) return outcome
    remember(tx, answer.keep(context, outcome), context)
    return answer.show(context, outcome)
  }
}

const STEP: Answer<Step, StepView> = {
  show: (context, step) => viewStep(context, step, context.tx.call.caller ? context.tx.caller : undefined),
  keep: (_, { id }) => ({ step: id }),
  restore: (context, { step = '' }) => context.step(step),
}

const RUN: Answer<void, RunView> = {
  show: viewRun,
  keep: ({ run }) => ({ run: run.id }),
  restore: (context) => enforce(readerRefusal(context, context.tx.caller)),
}

const NOTHING: Answer<void, null> = { show: () => null, keep: () => ({}), restore: () => {} }

const replying = <Input, Output>(act: InRun<Input, Output>): Handler<OnRun<Input>, Output> =>
  changes<Input, Output, Output>(act, {
    show: (_, reply) => reply,
    keep: (_, reply) => ({ reply }),
    restore: (_, { reply }) => reply as Output,
  })

function openRun(tx: Transaction, command: OpenCommand): RunView | Problem {
  const opened = recall(tx)?.run
  if (opened) return viewRun(RunContext.load(tx, opened))
  const context = open(tx, command)
  if (context instanceof Problem) return context
  // Finding a conversation's live run changes nothing.
  if (tx.entries.length === 0) return viewRun(context)
  context.save()
  remember(tx, { run: context.run.id })
  return viewRun(context)
}

const QUERIES = {
  getRun: reads(getRun),
  getStep: reads(getStep),
  getContext: reads(getContext),
  getAbilities: reads(getAbilities),
  reviewStep: reads(reviewStep),
  listSteps: reads(listSteps),
  listContracts: reads(listContracts),
  inbox,
  listRuns,
  listLessons,
  activity,
  grantUses,
}

export const isQuery = ({ type }: Pick<Command, 'type'>): boolean => Object.hasOwn(QUERIES, type)

/** Everything that can be asked of a stream. */
export const HANDLERS = {
  open: openRun,
  event: replying(noteEvent),
  complete: replying(complete),
  pause: changes(pause, RUN),
  resume: changes(resume, RUN),
  halt: changes(halt, RUN),

  propose: changes(propose, STEP),
  approval: changes(answerApproval, STEP),
  confirmation: changes(answerConfirmation, STEP),
  verification: changes(answerVerification, STEP),
  claim: changes(claim, STEP),
  result: changes(report, STEP),
  cancel: changes(cancel, STEP),
  resolve: changes(resolve, STEP),
  rollback: changes(rollBack, STEP),

  reviewLesson: replying(reviewLesson),
  withdrawLesson: replying(withdrawLesson),
  erase: replying(noteErasure),
  recover,
  haltRecovered,

  ...QUERIES,
  pin,

  // Only the guard sends these, with no caller.
  executed: changes(executed, STEP),
  postpone: changes(postpone, NOTHING),
  sweep: changes(sweep, NOTHING),
  adopt: changes(adopt, NOTHING),
  inherit: changes(inherit, NOTHING),
  followParent: changes(followParent, NOTHING),
  fire,
  retire,
  reinstate,
  backfill,
  finishJob,
  absorb,
}

export type CommandType = keyof typeof HANDLERS
type InputOf<Type extends CommandType> = (typeof HANDLERS)[Type] extends Handler<infer Input, unknown> ? Input : never

export type Command<Type extends CommandType = CommandType> = { [T in Type]: { readonly type: T } & InputOf<T> }[Type]
export type ReplyTo<Type extends CommandType> = Exclude<ReturnType<(typeof HANDLERS)[Type]>, Problem>

export interface Call<Type extends CommandType = CommandType> {
  /** Null for the guard itself. */
  readonly caller: Caller | null
  readonly command: Command<Type>
  /** What `admit` made of a proposal. Worked out again if it is missing. */
  readonly admission?: Admission | undefined
  /** `key` is already scoped to the principal and the path, and `fingerprint` stands for the body. */
  readonly idempotency?: { readonly key: string; readonly fingerprint: string } | undefined
  readonly correlationId?: string | undefined
  readonly traceparent?: string | undefined
}
