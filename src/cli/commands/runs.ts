import { runStatus } from '../../api/runs'
import type { Group } from '../command'
import { collect, confirm, listing, remoteCommand, YES_OPTION } from '../remote'
import { reviewLines } from '../step-lines'
import { columns, counted, fields } from '../terminal'

const list = remoteCommand({
  summary: 'List runs',
  options: {
    stream: { type: 'string', value: 'NAME', help: 'Only in this stream' },
    status: { type: 'string', choices: runStatus.options, help: 'Only these' },
    tag: { type: 'string', value: 'NAME:VALUE', help: 'Only those with this tag' },
  },
  run: (guard, _, { stream, status, tag }) =>
    listing(
      guard.list('GET /v1/runs', { query: { stream, status, tag } }),
      ['ID', 'STATUS', 'STEPS', 'OPENED'],
      (run) => [run.id, run.status, String(run.steps), run.opened_at],
    ),
})

const show = remoteCommand({
  summary: 'Show a run and the steps that it still holds',
  args: ['RUN'],
  async run(guard, [id]) {
    const params = { run: id }
    const run = await guard.call('GET /v1/runs/{run}', { params })
    const steps = await collect(guard.list('GET /v1/runs/{run}/steps', { params }))
    const rows = [
      ['status', run.status === 'completed' ? `completed, ${run.verified ? 'on evidence' : 'unverified'}` : run.status],
      ['mode', run.mode === 'observe' ? 'observe: no rule is enforced' : null],
      ['cause', run.cause && `${run.cause.rule}: ${run.cause.message}`],
      ['phase', run.phase],
      ['members', run.members.join(', ')],
      ['policy', run.policy],
      ['opened', run.opened_at],
      ['expires', run.expires_at],
      ['ended', run.ended_at],
    ]
    const stepRows = steps.map((step) => [
      step.id,
      step.action,
      step.would ? `${step.status}, would ${step.would}` : step.status,
      step.reasons.map(({ rule }) => rule).join(', '),
    ])
    return {
      ok: true,
      json: { run, steps },
      lines: [...fields(rows), ...(steps.length > 0 ? ['', ...columns(stepRows)] : [])],
    }
  },
})

const step = remoteCommand({
  summary: 'Show a step with its exact args, result, rollback and budgets',
  args: ['RUN', 'STEP'],
  async run(guard, [run, id]) {
    const review = await guard.call('GET /v1/runs/{run}/steps/{step}/review', { params: { run, step: id } })
    return { ok: true, json: review, lines: reviewLines(review) }
  },
})

const erase = remoteCommand({
  summary: 'Erase the payloads of every ended run with a tag',
  args: ['NAME:VALUE'],
  options: YES_OPTION,
  async run(guard, [tag], { yes }) {
    await confirm([], `Erase the payloads of every run tagged ${tag}, for good?`, yes)
    const erased: string[] = []
    for (;;) {
      const { more, live, ...reply } = await guard.call('DELETE /v1/payloads', { query: { tag } })
      erased.push(...reply.erased)
      if (more) continue
      const left = live.map((run) => `${run} has not ended. Halt it, and erase again.`)
      return {
        ok: live.length === 0,
        json: { erased, live },
        lines: [`Erased ${counted(erased.length, 'run')}.`, ...left],
      }
    }
  },
})

export default {
  summary: 'List runs, show one or one of its steps, or erase some by tag',
  commands: { list, show, step, erase },
} satisfies Group
