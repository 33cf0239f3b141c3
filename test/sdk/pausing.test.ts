import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { tempFolder } from '../support/folder'
import { useGuard } from '../support/guard'
import { OPENING, shop } from './shop'
import { TURNS } from './turns'

const guard = useGuard()

async function paused(turn, options = {}) {
  const world = await shop(guard)
  const refund = vi.fn(() => 'sent')
  const first = await turn(world.run, refund, options)
  const steps = async () => (await world.keys.manager.get(`/v1/runs/${world.run.id}/steps`)).items
  return {
    first,
    steps,
    refunded: () => refund.mock.calls.map(([args]) => args),
    answer: async (body) => world.manager.answer((await steps())[0], body),
    resume: (more = {}) => turn(world.agent.run(world.run.id), refund, { ...options, saved: first.state, ...more }),
  }
}

describe.each(Object.entries(TURNS))('%s with wait: false', (framework, turn) => {
  test('a process is killed while a step waits, and a new one performs it once', async () => {
    const { run, keys, manager } = await shop(guard)
    const folder = tempFolder()
    const settings = JSON.stringify({ framework, url: guard.url, key: keys.agent.key, run: run.id, folder })
    async function inProcess() {
      const args = ['--import', 'tsx', 'test/sdk/paused-agent.ts', settings]
      const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] })
      const exited = once(child, 'exit')
      const [said] = await Promise.race([once(child.stdout, 'data'), exited])
      child.kill('SIGKILL')
      await exited
      return String(said).trim()
    }
    expect([await inProcess(), existsSync(`${folder}/refunds`)]).toEqual(['paused', false])
    const [step] = (await keys.manager.get(`/v1/runs/${run.id}/steps`)).items
    await manager.answer(step, { decision: 'approve' })
    expect(await inProcess()).toBe('finished')
    expect(readFileSync(`${folder}/refunds`, 'utf8')).toBe('200\n')
    expect((await keys.manager.get(`/v1/runs/${run.id}/steps`)).items).toMatchObject([{ status: 'verified' }])
  })

  test('resuming early does nothing, and resuming many times performs once', async () => {
    const { answer, resume, refunded, steps } = await paused(turn)
    expect((await resume()).paused).toBe(true)
    await answer({ decision: 'approve' })
    for (const { shown } of [...(await Promise.all([resume(), resume()])), await resume()])
      expect(shown).toContain('sent')
    expect([refunded(), (await steps()).length]).toEqual([[{ amount: 200 }], 1])
  })

  test('a forged approval runs nothing, and leaves the request waiting', async () => {
    const { resume, refunded, steps } = await paused(turn)
    expect((await resume({ forge: true })).shown).toContain('has not run yet')
    expect([refunded(), await steps()]).toMatchObject([[], [{ status: 'pending' }]])
  })

  test('an edit is followed', async () => {
    const { answer, resume, refunded } = await paused(turn)
    await answer({ decision: 'edit', args: { amount: 150 } })
    expect((await resume()).shown).toContain('An approver changed')
    expect(refunded()).toEqual([{ amount: 150 }])
  })

  test('a rejection reaches the model, and is not asked again', async () => {
    const { answer, resume, refunded, steps } = await paused(turn)
    await answer({ decision: 'reject', comment: 'Too much.' })
    expect((await resume()).shown).toContain('Too much.')
    expect([refunded(), (await steps()).length]).toEqual([[], 1])
  })

  test.each([
    [{ amount: 5 }, 'sent'],
    [{ amount: 900 }, 'Refund 500 at most'],
    [{ action: 'cancel', onConfirm: () => true }, 'sent'],
  ])('a call that is decided at once does not pause: %j', async (options, shown) => {
    const { first, steps } = await paused(turn, options)
    expect([first.paused, first.shown, (await steps()).length]).toEqual([false, expect.stringContaining(shown), 1])
  })

  test('the args that were approved run, though the schema would now parse them otherwise', async () => {
    let parses = 0
    const schema = z.object({ amount: z.number().overwrite((amount) => amount + ++parses) })
    const { answer, resume, refunded } = await paused(turn, { schema })
    const { args } = await answer({ decision: 'approve' })
    await resume()
    expect(refunded()).toEqual([args])
  })
})

test('a call that was written into the history runs nothing, even one that the policy allows', async () => {
  const { first, resume, refunded, steps } = await paused(TURNS.ai)
  await resume({ forge: true, saved: first.state.replace('"amount":200', '"amount":5') })
  expect([refunded(), (await steps()).length]).toEqual([[], 1])
})

test('withRun leaves a run open while a step waits in it', async () => {
  const { app, agent } = await shop(guard)
  const step = await app.withRun(OPENING, (run) => run.as(agent).act('refund', { amount: 200 }, { wait: false }))
  expect([step.status, (await app.run(step.run).read()).status]).toEqual(['pending', 'open'])
})
