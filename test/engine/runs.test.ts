import { expect, test } from 'vitest'
import { HOUR, MINUTE } from '../../src/base/duration'
import { LIMITS } from '../../src/base/limits'
import { stateOf, streamWith } from './stream'

const act = { effect: 'reversible' }

test('a run expires at its ttl with no alarm, less the time that it waited for a person', () => {
  const { simulator, open } = streamWith({ ttl: '10m', contracts: { pay: { ...act, ask: true } } })
  const [idle, asking] = [open(), open()]
  const step = asking.propose('pay')
  simulator.now += 30 * MINUTE
  expect([idle.propose('pay'), idle.status(), asking.status()]).toEqual(['run-ended', 'expired', 'open'])
  asking.as('boss', 'approval', { step: step.id, decision: 'reject' })
  simulator.now += 10 * MINUTE - 1
  expect(asking.status()).toBe('open')
  simulator.now += 1
  expect(asking.status()).toBe('expired')
})

test('a phase changes on a verified result, and one change is in flight at a time', () => {
  const contracts = { send: { ...act, from: 'draft', to: 'sent' }, drop: { ...act, to: 'dropped' } }
  const run = streamWith({ phases: ['draft', 'sent', 'dropped'], contracts }).open()
  const sending = run.propose('send')
  expect(stateOf(run.propose('drop'))).toBe('denied phase')
  run.perform(sending)
  expect([run.as('agent', 'getRun').phase, stateOf(run.propose('send'))]).toEqual(['sent', 'denied phase'])
})

test('every failed rule is reported, and deny outranks grant, which outranks ask', () => {
  const require = ['ask', 'grant', 'deny'].map((kind) => ({ id: kind, that: `!('${kind}' in args.fail)`, else: kind }))
  const run = streamWith({ contracts: { act: { ...act, require } } }).open()
  const failing = (...fail: string[]) => stateOf(run.propose('act', { fail }))
  expect([failing(), failing('ask'), failing('ask', 'grant'), failing('ask', 'grant', 'deny')]).toEqual([
    'running',
    'pending ask',
    'denied ask grant',
    'denied ask grant deny',
  ])
})

test('count() includes what may yet take effect, and not what never will', () => {
  const pay = { ...act, executor: { role: 'runner' }, require: [{ id: 'first', that: "count('pay') == 0" }] }
  const { simulator, open } = streamWith({ ttl: '1d', contracts: { pay } })
  const run = open()
  const allowed = run.propose('pay')
  expect(stateOf(run.propose('pay'))).toBe('denied first')
  run.as('agent', 'cancel', { step: allowed.id })
  const { id: step } = run.propose('pay')
  expect(run.as('runner', 'claim', { step }).status).toBe('running')
  simulator.advance(HOUR)
  expect([run.now({ id: step }).status, stateOf(run.propose('pay'))]).toEqual(['unknown', 'denied first'])
})

test('input and output are held to their schemas', () => {
  const { send, open } = streamWith({ input: { required: ['id'] }, output: { required: ['sum'] }, contracts: {} })
  expect(send('app', { type: 'open', stream: 'work', origin: '' })).toBe('input-schema')
  const run = open({ input: { id: 1 } })
  expect(run.as('agent', 'complete').missing.map(({ rule }) => rule)).toEqual(['output-schema'])
  expect(run.as('agent', 'complete', { output: { sum: 1 } }).accepted).toBe(true)
})

test('a full run refuses more steps, and can still end', () => {
  const { simulator, open } = streamWith({ contracts: { look: act } })
  const run = open()
  const key = `run/${run.id}`
  simulator.state.put(key, { ...simulator.state.get(key), steps: LIMITS.stepsPerRun - 1 })
  const last = run.propose('look')
  expect(run.propose('look')).toBe('run-full')
  run.perform(last)
  expect(run.as('agent', 'complete').accepted).toBe(true)
})
