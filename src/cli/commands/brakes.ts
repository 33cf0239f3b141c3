import type { Command } from '../command'
import { COMMENT_OPTION, done, jsonOption, remoteCommand } from '../remote'
import { stepLine } from '../step-lines'
import { principalLine } from './principals'

const onRun = (verb: 'pause' | 'resume' | 'halt', summary: string): Command =>
  remoteCommand({
    summary,
    args: ['RUN'],
    options: COMMENT_OPTION,
    async run(guard, [id], { comment }) {
      const run = await guard.call(`POST /v1/runs/{run}/${verb}`, { params: { run: id }, body: { comment } })
      return done(run, `${run.id} is ${run.status}.${run.cause ? ` ${run.cause.message}` : ''}`)
    },
  })

const onPrincipal = (verb: 'suspend' | 'restore', summary: string): Command =>
  remoteCommand({
    summary,
    args: ['PRINCIPAL'],
    options: COMMENT_OPTION,
    async run(guard, [id], { comment }) {
      const principal = await guard.call(`POST /v1/principals/{id}/${verb}`, { params: { id }, body: { comment } })
      return done(principal, principalLine(principal))
    },
  })

const onTenant = (verb: 'stop' | 'start', summary: string): Command =>
  remoteCommand({
    summary,
    options: COMMENT_OPTION,
    async run(guard, _, { comment }) {
      const tenant = await guard.call(`POST /v1/tenant/${verb}`, { body: { comment } })
      return done(tenant, `${tenant.id} is ${tenant.stopped ? 'stopped' : 'running'}.`)
    },
  })

export const pause = onRun('pause', "Hold a run's new proposals in a queue")
export const resume = onRun('resume', "Decide a paused run's queue, and let it go on")
export const halt = onRun('halt', 'End a run now')
export const suspend = onPrincipal('suspend', 'Stop one principal in every stream')
export const restore = onPrincipal('restore', 'Lift a suspension')
export const stop = onTenant('stop', 'Stop every agent of the tenant')
export const start = onTenant('start', "Lift the tenant's stop")

export const resolve = remoteCommand({
  summary: 'Say what became of an unknown step, or release what a step holds',
  args: ['RUN', 'STEP'],
  options: {
    outcome: { type: 'string', choices: ['verified', 'failed'], help: 'Whether it took effect' },
    result: { type: 'string', value: 'JSON', help: 'With verified: its result, or @FILE. Default: one that came late' },
    release: { type: 'boolean', help: 'Give back its budget, once key and grant use' },
    ...COMMENT_OPTION,
  },
  async run(guard, [run, step], { outcome, result, release, comment }) {
    if (!outcome && !release) throw new Error('Give --outcome or --release.')
    const body = { outcome, result: await jsonOption('result', result), release, comment }
    const resolved = await guard.call('POST /v1/runs/{run}/steps/{step}/resolve', { params: { run, step }, body })
    return done(resolved, stepLine(resolved))
  },
})

export const rollback = remoteCommand({
  summary: "Start a step's rollback",
  args: ['RUN', 'STEP'],
  options: COMMENT_OPTION,
  async run(guard, [run, step], { comment }) {
    const undo = await guard.call('POST /v1/runs/{run}/steps/{step}/rollback', {
      params: { run, step },
      body: { comment },
    })
    const ok = !['failed', 'violated', 'unknown'].includes(undo.status)
    return { ok, json: undo, lines: [`The rollback: ${stepLine(undo)}`] }
  },
})
