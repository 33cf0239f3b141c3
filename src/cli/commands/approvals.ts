import { type InboxItem, taskKind } from '../../api/runs'
import type { JsonObject } from '../../base/json'
import { COMMENT_OPTION, collect, confirm, done, jsonOption, remoteCommand, YES_OPTION } from '../remote'
import { jsonLines, reviewLines, stepLine } from '../step-lines'

export const inbox = remoteCommand({
  summary: 'List what waits for you to approve, claim, verify, resolve or review',
  options: {
    stream: { type: 'string', value: 'NAME', help: 'Only in this stream' },
    kind: {
      type: 'string',
      value: 'KIND',
      choices: taskKind.options,
      help: 'Only these',
    },
  },
  async run(guard, _, { stream, kind }) {
    const items = await collect(guard.list('GET /v1/inbox', { query: { stream, kind } }))
    return { ok: true, json: { items }, lines: items.length > 0 ? items.flatMap(itemLines) : ['Nothing is waiting.'] }
  },
})

function itemLines({ kind, run, since, step, cause, lesson }: InboxItem): string[] {
  const reasons = step?.reasons ?? (cause ? [cause] : [])
  const details = [
    step
      ? `${step.action} ${JSON.stringify(step.args ?? {})}, proposed by ${step.proposer}${step.edited_by ? `, edited by ${step.edited_by}` : ''}`
      : [],
    reasons.map(({ rule, message }) => `${rule}: ${message}`),
    lesson === undefined ? [] : `lesson ${JSON.stringify(lesson)}`,
    `since ${since}`,
  ]
  return [`${kind} ${run}${step ? ` ${step.id}` : ''}`, ...details.flat().map((line) => `    ${line}`)]
}

export const approve = remoteCommand({
  summary: 'Show a pending step with its exact args, and approve it',
  args: ['RUN', 'STEP'],
  options: {
    edit: { type: 'string', value: 'JSON', help: 'Approve these args, or those in @FILE, in place of all its own' },
    remember: { type: 'boolean', help: 'Admit the values that could not be traced for the rest of the run' },
    ...COMMENT_OPTION,
    ...YES_OPTION,
  },
  async run(guard, [run, step], { edit, remember, comment, yes }) {
    const args = await jsonOption<JsonObject>('edit', edit)
    const review = await guard.call('GET /v1/runs/{run}/steps/{step}/review', { params: { run, step } })
    const shown = await confirm([...reviewLines(review), ...jsonLines('Edited to', args), ''], 'Approve it?', yes)
    const answered = await guard.answer(review.step, {
      decision: args === undefined ? 'approve' : 'edit',
      args,
      remember,
      comment,
    })
    // Approving checks the step again, and it may no longer pass.
    return { ok: answered.verdict !== 'deny', json: answered, lines: [...shown, stepLine(answered)] }
  },
})

export const reject = remoteCommand({
  summary: 'Reject a pending step',
  args: ['RUN', 'STEP'],
  options: { halt: { type: 'boolean', help: 'End its run too' }, ...COMMENT_OPTION },
  async run(guard, [run, step], { halt, comment }) {
    const body = { decision: halt ? 'halt' : 'reject', comment } as const
    const rejected = await guard.call('POST /v1/runs/{run}/steps/{step}/approval', { params: { run, step }, body })
    return done(rejected, stepLine(rejected), ...(halt ? [`${run} is halted.`] : []))
  },
})
