import type { Baseline, CompletionReply, LessonReply, LessonReview } from '../../api/runs'
import { hashOf } from '../../base/hash'
import { isLongerThan, type Json } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { Problem } from '../../base/problem'
import { shorten } from '../../policy/cel/expression'
import type { Stream } from '../../policy/compile'
import { admitsFreeText } from '../../policy/flow'
import { enforce, requireActive, requireUnsuspended, reviewerRefusal } from '../access'
import { notify } from '../alerts'
import type { RunContext } from '../context'
import { currentFlow, type Flow, joinFlows } from '../flow/state'
import type { Lesson } from '../state/model'
import type { Table } from '../state/store'
import { setOpenItem } from '../tasks'
import type { Transaction } from '../transaction'

/** The key of the open item of a lesson that waits for review. */
const REVIEW = 'lesson'

export const lessonsOf = ({ tx, run }: RunContext): Table<Lesson> => tx.tables.lessons.within(run.partition)

const accepted = (lessons: Table<Lesson>): Lesson[] =>
  lessons
    .values()
    .filter(({ status }) => status === 'accepted')
    .sort((a, b) => a.seq - b.seq)

/** What a new run starts from: the only thing that passes from one run to the next. */
export function baselineOf(tx: Transaction, { memory }: Stream, partition: string): Baseline | null {
  if (!memory) return null
  const lessons = accepted(tx.tables.lessons.within(partition))
    .slice(-memory.keep)
    .filter(({ lost }) => !lost)
    .map(({ run, lesson }) => ({ run, lesson }))
  return { hash: hashOf(lessons), lessons }
}

/** What a run has read by being given these lessons. Review does not clean one: a reviewer can be fooled too. */
export function flowOfLessons(tx: Transaction, partition: string, baseline: Baseline | null): Flow {
  const flows = (baseline?.lessons ?? []).map(({ run }): Flow => {
    const source = { kind: 'lesson', run } as const
    const { taint, audience } = tx.tables.lessons.within(partition).get(run)?.flow ?? { taint: source }
    return { taint: taint && source, audience: audience && { members: audience.members, source } }
  })
  return flows.reduce(joinFlows, {})
}

/** Called once the run has completed. A lesson that is refused does not undo the completion. */
export function offerLesson(context: RunContext, lesson: Json, receipt: string): CompletionReply['lesson'] {
  const { run, tx, stream } = context
  const message = lessonRefusal(context, lesson)
  if (message) return { status: 'refused', message: shorten(message) }
  const { taint, audience } = currentFlow(run.flow)
  const flow = { taint: admitsFreeText(stream.document.memory?.schema) ? taint : undefined, audience }
  const offered: Lesson = { run: run.id, lesson, flow, status: 'pending', reviewer: null, receipt, seq: tx.head.size }
  if (!stream.memory?.review) {
    accept(context, offered)
    return { status: 'accepted' }
  }
  lessonsOf(context).put(run.id, offered)
  setOpenItem(context, REVIEW, { run: run.id, task: 'review', since: tx.now })
  notify(context, 'lesson.pending')
  return { status: 'pending' }
}

function lessonRefusal(context: RunContext, lesson: Json): string | undefined {
  const { run, stream } = context
  if (!stream.memory) return 'This stream keeps no memory.'
  if (!run.verified) return 'Only a run that completed on evidence adds to memory.'
  if (isLongerThan(JSON.stringify(lesson), LIMITS.lessonBytes))
    return `A lesson has a limit of ${LIMITS.lessonBytes} bytes.`
  const waiting = lessonsOf(context)
    .values()
    .filter(({ status }) => status === 'pending')
  if (waiting.length >= LIMITS.lessonsInReview)
    return `${LIMITS.lessonsInReview} lessons are already waiting for review.`
  return stream.memory.schema?.(lesson, 'lesson') ?? stream.screen('lesson', lesson)
}

function accept(context: RunContext, lesson: Lesson): string {
  keepLesson(context, { ...lesson, status: 'accepted', seq: context.tx.head.size })
  return context.record('lesson.accepted', { subject: lesson.run })
}

/** Adds an accepted lesson to the baseline, where it may push the oldest out. */
export function keepLesson(context: RunContext, lesson: Lesson): void {
  const lessons = lessonsOf(context)
  lessons.put(lesson.run, lesson)
  // The baseline is for new runs, so it is as long as the active policy says.
  const { keep = 1 } = context.tx.stream()?.memory ?? context.stream.memory ?? {}
  for (const { run } of accepted(lessons).slice(0, -keep)) lessons.delete(run)
}

function takeLesson(context: RunContext): Lesson {
  const lesson = lessonsOf(context).get(context.run.id)
  if (!lesson) throw new Problem('not-found', 'This run has no lesson, or no longer has.')
  forgetLesson(context)
  return lesson
}

export function forgetLesson(context: RunContext): void {
  lessonsOf(context).delete(context.run.id)
  setOpenItem(context, REVIEW, undefined)
}

export function reviewLesson(context: RunContext, { decision }: LessonReview): LessonReply {
  const { tx, run } = context
  enforce(reviewerRefusal(context, tx.caller))
  const lesson = takeLesson(context)
  if (lesson.status !== 'pending')
    throw new Problem('wrong-status', 'The lesson has been accepted. An admin can withdraw it.')
  if (decision === 'reject')
    return { id: run.id, status: 'rejected', receipt: context.record('lesson.rejected', { subject: run.id }) }
  requireActive(tx)
  return { id: run.id, status: 'accepted', receipt: accept(context, { ...lesson, reviewer: tx.caller.id }) }
}

export function withdrawLesson(context: RunContext): LessonReply {
  if (!context.tx.caller.roles.includes('admin')) throw new Problem('forbidden', 'Only an admin may withdraw a lesson.')
  requireUnsuspended(context.tx)
  const { run } = takeLesson(context)
  return { id: run, status: 'withdrawn', receipt: context.record('lesson.withdrawn', { subject: run }) }
}
