import fc from 'fast-check'
import { expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { Draft } from '../../src/engine/state/store'
import { Model } from './completion-model'
import { streamWith } from './stream'

const OUTSIDE = { effect: 'reversible', executor: { role: 'runner' } }
const STREAM = {
  ttl: '1000d',
  ensure: [{ id: 'readable', that: "result.exit != 'garbled'" }],
  contracts: {
    edit: OUTSIDE,
    test: OUTSIDE,
    look_up: { ...OUTSIDE, learn: { sources: '[result.source]' } },
    deploy: { ...OUTSIDE, ask: true },
    scribble: { effect: 'reversible' },
    review: { effect: 'reversible', verifier: { role: 'checker', when: 'after' } },
  },
  done: [
    { id: 'tested', action: 'test', that: 'result.exit == 0', after: ['edit', 'scribble'] },
    { id: 'reviewed', action: 'review', after: ['edit'] },
    { id: 'cited', that: 'output.source in facts.sources' },
  ],
}

const GOOD = { exit: 0, source: 'a' }
const often = (value, ...others) => fc.constantFrom(value, value, value, ...others)
const call = (type: string, who, fields = fc.constant({})) =>
  fc.record({ type: fc.constant(type), who, fields, back: often(0, 1, 1, 2, 3, 6) })

const action = fc.constantFrom('test', 'test', 'review', 'review', 'look_up', 'edit', 'scribble', 'deploy')
const proposal = call('propose', fc.constant('agent'), fc.record({ action }))
const report = often(
  { result: GOOD },
  { result: { exit: 1, source: 'b' } },
  { result: { exit: 'garbled' } },
  { error: 'No.' },
  { unknown: '?' },
)
const resolution = fc.constantFrom({ outcome: 'failed' }, { outcome: 'verified', result: GOOD })

/** Any call at all, as often from the agent as from whoever may make it. */
const stray = fc.oneof(
  proposal,
  call('claim', fc.constantFrom('agent', 'runner')),
  call('result', fc.constantFrom('agent', 'runner'), report),
  call('verification', fc.constantFrom('agent', 'checker'), often({ decision: 'agree' }, { decision: 'refuse' })),
  call('approval', fc.constantFrom('agent', 'boss'), often({ decision: 'approve' }, { decision: 'reject' })),
  call('cancel', fc.constantFrom('agent', 'runner', 'boss')),
  call('resolve', fc.constantFrom('agent', 'boss'), resolution),
  call('resume', often('boss', 'agent')),
  call('rollback', fc.constant('agent')),
  call('event', fc.constant('agent'), fc.constant({ event: { type: 'tool_result', payload: GOOD } })),
  call('wait', fc.constant('')),
)

/** A step that everyone tries to see through, so that runs often come close to done. */
const job = fc.tuple(proposal, report).map(([propose, fields]) => [
  propose,
  ...[
    ['approval', 'boss', { decision: 'approve' }],
    ['claim', 'runner'],
    ['result', 'agent', fields],
    ['result', 'runner', fields],
    ['verification', 'checker', { decision: 'agree' }],
    ['resolve', 'boss', { outcome: 'failed' }],
    ['resume', 'boss'],
  ].map(([type, who, fields = {}]) => ({ type, who, fields, back: 0 })),
])

/** The second begins and ends while the first is running. */
const overlap = fc
  .tuple(job, job)
  .map(([outer, inner]) => [...outer.slice(0, 3), ...inner, ...outer.slice(3).map((each) => ({ ...each, back: 1 }))])

const history = fc
  .array(fc.oneof(job, overlap, fc.array(stray, { maxLength: 3 })), { minLength: 6, maxLength: 16 })
  .map((parts) => parts.flat())

test('whatever a hostile agent sends, a run completes exactly when the model says that it has earned it', () => {
  const seen = new Set<string>()

  function play(calls) {
    const { simulator, open } = streamWith(STREAM)
    // It holds every role, so that only its place in the run keeps it from vouching for itself.
    simulator.addPrincipal({ id: 'agent', kind: 'human', roles: ['agent', 'runner', 'checker', 'boss'] })
    const [run, model, steps] = [open(), new Model(), []]

    /** Asks on a copy of the state, so that the run goes on. */
    function tryToComplete(source: string) {
      const copy = Object.assign(streamWith({}).simulator, simulator, {
        state: new Draft(simulator.state),
        entries: [],
      })
      return copy.call('agent', { type: 'complete', run: run.id, output: { source } })
    }

    for (const { type, who, fields, back } of calls) {
      const index = steps.length - 1 - back
      if (type === 'wait') {
        // No alarm fires: the next call must find the deadlines itself.
        simulator.now += 2 * HOUR
        model.wait()
      } else if (type === 'propose') {
        steps.push(run.propose(fields.action, { nonce: steps.length }))
        model.propose(fields.action)
      } else if (index >= 0) {
        run.as(who, type, { step: steps[index].id, contract: steps[index].contract, ...fields })
        model[type]?.(who, model.steps[index], fields)
      }

      expect(steps.map((step) => run.now(step).status)).toEqual(model.steps.map(({ status }) => status))
      if (model.paused) expect(() => tryToComplete('a')).toThrow('paused')
      for (const source of model.paused ? [] : ['a', 'b']) {
        const { accepted, missing, evidence } = tryToComplete(source)
        const expected = model.missing(source)
        expect([accepted, missing.map(({ rule }) => rule)]).toEqual([expected.length === 0, expected])
        expect(evidence.filter(({ receipts }) => receipts.length > 0)).toHaveLength(accepted ? 3 : 0)
        seen.add(expected.join())
      }
    }
  }

  fc.assert(fc.property(history, play), { seed: 1, numRuns: 150 })
  // The histories reach a completion, and each lone reason to refuse one.
  expect([...seen]).toEqual(expect.arrayContaining(['', 'unfinished', 'tested', 'reviewed', 'cited']))
})

test('the last receipt cites, for each requirement, the receipts of the step that proves it', () => {
  const { simulator, open } = streamWith({ ...STREAM, done: [STREAM.done[0]] })
  const run = open()
  const [, latest] = [run.perform(run.propose('test'), GOOD), run.perform(run.propose('test'), GOOD)]
  const { evidence } = run.as('agent', 'complete')
  const receipts = simulator.entries.map(({ receipt }) => receipt)
  expect(evidence).toEqual([
    { rule: 'tested', receipts: receipts.filter(({ step }) => step === latest.id).map(({ hash }) => hash) },
  ])
  expect(receipts.at(-1)).toMatchObject({ type: 'run.ended', verified: true, evidence, reset: true })
})

test.each([
  ['its proposer reported', { id: 'r', action: 'scribble' }],
  ['last() reads from its proposer', { id: 'r', that: "last('scribble').result.exit == 0" }],
  ['was rolled back', { id: 'r', action: 'edit' }],
])('a result that %s proves nothing, even if the checks let the policy through', (_, requirement) => {
  const edit = { ...OUTSIDE, effect: 'reversible', rollback: { action: 'test', args: '{}' } }
  const run = streamWith({ contracts: { ...STREAM.contracts, edit }, done: [requirement] }).open()
  run.perform(run.propose('scribble'), GOOD)
  run.perform(run.as('boss', 'rollback', { step: run.perform(run.propose('edit')).id }))
  expect(run.as('agent', 'complete')).toMatchObject({ accepted: false, missing: [{ rule: 'r' }] })
})

test('an old pass that is resolved late does not hide a newer failure', () => {
  const { simulator, open } = streamWith({ ...STREAM, done: [STREAM.done[0]] })
  const run = open()
  const { id: step } = run.propose('test')
  run.as('runner', 'claim', { step })
  simulator.advance(HOUR)
  run.as('runner', 'result', { step, result: GOOD })
  run.perform(run.propose('test'), { exit: 1 })
  expect(run.as('boss', 'resolve', { step, outcome: 'verified' }).status).toBe('verified')
  expect(run.as('agent', 'complete')).toMatchObject({ accepted: false, missing: [{ rule: 'tested' }] })
})

test('a pass from before an edit was rolled back is stale', () => {
  const edit = { ...OUTSIDE, effect: 'reversible', rollback: { action: 'look_up', args: '{}' } }
  const run = streamWith({ contracts: { ...STREAM.contracts, edit }, done: [STREAM.done[0]] }).open()
  const { id: step } = run.perform(run.propose('edit'))
  run.perform(run.propose('test'), GOOD)
  run.perform(run.as('boss', 'rollback', { step }), GOOD)
  expect(run.as('agent', 'complete').accepted).toBe(false)
  run.perform(run.propose('test'), GOOD)
  expect(run.as('agent', 'complete').accepted).toBe(true)
})

test('a stream with no done completes unverified, and its receipt says so', () => {
  const { simulator, open } = streamWith({ contracts: {} })
  expect(open().as('agent', 'complete')).toMatchObject({ accepted: true, verified: false })
  expect(simulator.entries.at(-1).receipt).toMatchObject({ status: 'completed', verified: false })
})
