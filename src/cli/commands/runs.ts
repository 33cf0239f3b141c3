import { runStatus } from '../../api/runs'
import type { Group } from '../command'
import { collect, listing, remoteCommand } from '../remote'
import { reviewLines } from '../step-lines'
import { columns, fields } from '../terminal'

const list = remoteCommand({
  summary: 'List runs',
  options: {
    stream: { type: 'string', value: 'NAME', help: 'Only in this stream' },
    status: { type: 'string', choices: runStatus.options, help: 'Only these' },
  },
  run: (guard, _, { stream, status }) =>
    listing(guard.list('GET /v1/runs', { query: { stream, status } }), ['ID', 'STATUS', 'STEPS', 'OPENED'], (run) => [
      run.id,
      run.status,
      String(run.steps),
      run.opened_at,
    ]),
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

export default {
  summary: 'List runs, and show one or one of its steps',
  commands: { list, show, step },
} satisfies Group
