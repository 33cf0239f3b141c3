import { expect, test } from 'vitest'
import { checkPolicy } from '../../src/authoring/check'
import { diffPolicies } from '../../src/authoring/diff'
import { replayRuns } from '../../src/offline/replay'
import { mismatches } from '../../src/offline/scenario/expect'
import { Policy } from '../../src/policy/compile'
import { streamWith } from './stream'

const rulesOf = ({ reasons }) => reasons.map(({ rule }) => rule)
const pay = {
  effect: 'irreversible',
  executor: { role: 'runner' },
  args: { type: 'object', properties: { amount: { type: 'number' } } },
  once: 'args.id',
  require: [{ id: 'small', that: 'args.amount < 100', else: 'ask' }],
  ensure: [{ id: 'settled', that: 'result.settled' }],
}
const keys = { contracts: { pay }, budgets: [{ id: 'total', sum: 'args.amount', max: 500, per: 'stream' }] }

test('observing allows what enforcing would stop, says so, and counts it', () => {
  const { simulator, open, send } = streamWith({ ...keys, mode: 'observe', done: [{ id: 'paid', action: 'pay' }] })
  const run = open()
  const outcomes = [
    [{ id: 1, amount: 5 }, true],
    [{ id: 2, amount: 200 }, true],
    [{ id: 1, amount: 5 }, true],
    [{ id: 3, amount: 'all' }, true],
    [{ id: 4, amount: 5 }, false],
    [{ id: 5, amount: 400 }, true],
  ].map(([args, settled]) => run.perform(run.propose('pay', args), { settled }))
  expect(outcomes.map((step) => [step.status, step.would, ...rulesOf(step)])).toEqual([
    ['verified', undefined],
    ['verified', 'ask', 'small'],
    ['verified', 'deny', 'once'],
    ['verified', 'deny', 'args-schema'],
    ['verified', 'deny', 'settled'],
    ['verified', 'deny', 'small', 'total'],
  ])
  const unwritten = run.propose('anything', { amount: 0 })
  expect(simulator.entries.at(-1).receipt).toMatchObject({ verdict: 'allow', would: 'deny', rules: ['unknown-action'] })
  expect(run.as('agent', 'result', { step: unwritten.id, error: 'No.' })).toMatchObject({
    mode: 'observe',
    reasons: [],
  })
  expect(send('boss', { type: 'activity' }).budgets[0].used).toBe('615')
  expect(run.as('agent', 'complete')).toMatchObject({ accepted: true, verified: false })
})

test('identity, roles, scope and brakes hold while observing', () => {
  const { simulator, open } = streamWith({ ...keys, mode: 'observe', input: { required: ['order'] } })
  const run = open()
  expect(simulator.entries.at(-1).receipt).toMatchObject({ mode: 'observe', would: 'deny', rules: ['input-schema'] })
  expect(rulesOf(run.as('app', 'propose', { action: 'x', args: {} }))).toEqual(['role'])
  expect(open({ actions: ['pay'] }).propose('x')).toMatchObject({ status: 'denied', reasons: [{ rule: 'scope' }] })
  simulator.tenant = { ...simulator.tenant, stopped: true }
  expect(run.propose('x')).toMatchObject({ status: 'denied', reasons: [{ rule: 'stopped' }] })
})

test('a rule that warns stops nothing, even by erroring, and the others still do', () => {
  const require = [...pay.require, { id: 'new', that: 'args.memo != ""', else: 'warn' }]
  const run = streamWith({ contracts: { pay: { ...pay, require } } }).open()
  expect(run.propose('pay', { id: 1, amount: 1, memo: 'a' }).would).toBeUndefined()
  expect(run.propose('pay', { id: 2, amount: 1 })).toMatchObject({ status: 'allowed', would: 'deny' })
  const asked = run.propose('pay', { id: 3, amount: 100, memo: '' })
  expect([asked.status, ...rulesOf(asked)]).toEqual(['pending', 'small'])
  const approved = run.as('boss', 'approval', { step: asked.id, decision: 'approve' })
  expect([approved.status, approved.would, ...rulesOf(approved)]).toEqual(['allowed', 'deny', 'new'])
})

test('a stream that observes needs no contracts, and going back to it is a loosening', () => {
  const source = (more) => `{version: 1, roles: [a], streams: {s: {actors: [a], ${more}}}}`
  const [observing, enforcing] = ['mode: observe', 'contracts: {}'].map((more) => checkPolicy(source(more)).document)
  expect(diffPolicies(enforcing, observing).changes).toMatchObject([{ key: 'mode', direction: 'loosened' }])
  expect(checkPolicy(source('mode: enforce')).document).toBeUndefined()
})

const EXECUTORS = ['self', { role: 'runner' }, { role: 'other' }, { http: { url: 'https://bank.example/pay' } }]

test.each(EXECUTORS.slice(0, 2).flatMap((from) => EXECUTORS.map((to) => [from, to])))(
  'what %j performed replays unchanged under %j',
  (from, to) => {
    const { simulator, open } = streamWith({ contracts: { pay: { ...pay, executor: from } } })
    const run = open()
    for (const id of [1, 2]) run.perform(run.propose('pay', { id, amount: 1 }), { settled: true })
    run.as('agent', 'complete')
    const { entries, policy } = simulator
    const proof = {
      receipts: entries.map(({ receipt }) => receipt),
      payloads: entries.map(({ payload }) => payload.value),
      policy: policy.document,
    }
    const under = (contract) => {
      const work = { ...policy.document.streams.work, contracts: { pay: { ...pay, executor: to, ...contract } } }
      return replayRuns([proof], { candidate: new Policy({ version: 1, streams: { work } }) })[0]
    }
    expect(under({})).toMatchObject({ fault: undefined, changes: [] })
    expect(under({ ensure: [{ id: 'no', that: '!result.settled' }] }).changes[0].replayed.status).toBe('violated')
  },
)

test('a scenario can say what enforcing would do', () => {
  const step = { verdict: 'allow', status: 'running', would: 'ask', reasons: [] }
  expect(mismatches({ would: 'ask' }, { step }, undefined)).toEqual([])
  expect(mismatches({ would: 'allow' }, { step }, undefined)).toEqual([
    'Expected that enforcing would allow, but got ask.',
  ])
})
