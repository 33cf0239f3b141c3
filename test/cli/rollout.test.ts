import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Interlock } from '../../src/sdk'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { useGuard } from '../support/guard'

const guard = useGuard()
const [, observing] = readFileSync('docs/rollout.md', 'utf8').match(/```yaml\n([^`]+)/)

/** Runs shaped like an airline's support desk. */
const traffic = Array.from({ length: 8 }, (_, n) => [
  ['get_reservation', { reservation_id: `R${n}` }],
  [
    'update_flights',
    { reservation_id: `R${n}`, flights: [{ flight: `HAT${n}`, date: '2026-05-20' }], note: n % 2 ? null : 'x' },
  ],
  ['send_certificate', { user_id: n, amount: 50.5 + n * 10, ...(n > 4 && { bags: n }) }],
])

test('observe with no contracts, draft, replay and enforce', async () => {
  const cast = { app: ['service', 'app'], agent: ['agent', 'agent'] }
  const tenant = await guard.tenant(observing, cast)
  const [app, agent] = [tenant.app, tenant.agent].map(({ key }) => new Interlock({ url: guard.url, key }))
  const cli = (...args) => interlock([...args, '--url', guard.url, '--key', tenant.admin.key])
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  onTestFinished(() => warn.mockRestore())
  const play = (calls) =>
    app.withRun({ stream: 'support', participants: ['agent'] }, async (run) => {
      const steps = []
      for (const [action, args] of calls) steps.push(await run.as(agent).act(action, args, { perform: () => 'ok' }))
      await run.complete()
      return steps.map(({ status, would }) => [status, would].join(' ').trim())
    })

  for (const calls of traffic) expect(await play(calls)).toEqual(Array(3).fill('verified deny'))
  expect(warn.mock.calls).toEqual([[expect.stringContaining('support only observes')]])
  expect((await cli('status')).stdout).toMatch(/NOT ENFORCED +support/)

  const file = join(tempFolder(), 'policy.yaml')
  expect(await cli('draft', '--from-runs', '--stream', 'support', '-o', file)).toMatchObject({ code: 0 })
  const drafted = readFileSync(file, 'utf8')
  expect(drafted).toMatch(/# Rests on 8 calls in 8 runs.\n +send_certificate:/)
  expect(drafted).toContain('# The most in one day was 684, over 8 calls in 8 runs.')
  expect(await interlock(['check', file])).toMatchObject({ code: 0 })
  expect((await cli('replay', '--policy', file)).stdout).toContain('8 reproduced under their own policy, 0 changed')

  const stricter = join(tempFolder(), 'stricter.yaml')
  writeFileSync(stricter, drafted.replace('<= 120.5', '<= 100'))
  expect((await cli('replay', '--policy', stricter)).stdout).toContain('3 changed')

  expect(await cli('push', file)).toMatchObject({ code: 0 })
  expect(await cli('activate', file, '--halt-open-runs')).toMatchObject({ code: 0, stderr: '' })
  expect(await play(traffic[7])).toEqual(Array(3).fill('verified'))
  expect(await play([['wire_money', {}]])).toEqual(['denied'])
  const run = (await app.open({ stream: 'support', participants: ['agent'] })).as(agent)
  expect(await run.propose({ action: 'send_certificate', args: { user_id: 99, amount: 5000 } })).toMatchObject({
    status: 'pending',
  })
}, 60_000)
