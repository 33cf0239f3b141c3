import { expect, test } from 'vitest'
import { editNotice } from '../../src/api/model-tool'
import { argPathsIn } from '../../src/policy/cel/paths'
import { stateOf, streamWith } from './stream'

const contracts = {
  look: { effect: 'read' },
  pay: { effect: 'irreversible', executor: { role: 'runner' }, require: [{ id: 'big', that: 'false', else: 'ask' }] },
}

test('a run has at most 100 pending steps, however they arrive', () => {
  const run = streamWith({ contracts }).open()
  const asked = Array.from({ length: 100 }, (_, id) => run.propose('pay', { id }))
  expect(new Set(asked.map(stateOf))).toEqual(new Set(['pending big']))
  expect(stateOf(run.propose('pay', { id: 100 }))).toBe('denied queue')
  expect(run.propose('pay', { id: 0 }).id).toBe(asked[0].id)
  expect(stateOf(run.propose('look'))).toBe('running')

  run.as('boss', 'approval', { step: asked[0].id, decision: 'approve' })
  run.as('boss', 'pause')
  const queued = [run.propose('pay', { id: 101 }), run.propose('pay', { id: 102 })]
  run.as('boss', 'resume')
  expect(queued.map((step) => stateOf(run.now(step)))).toEqual(['pending big', 'denied queue'])
})

test("a model is told an edit's comment, which is erased with the run", () => {
  const run = streamWith({ contracts }).open()
  const edit = { step: run.propose('pay').id, decision: 'edit', args: { id: 1 }, comment: 'Use the new id.' }
  const edited = run.as('boss', 'approval', edit)
  expect(editNotice(run.as('agent', 'getStep', { step: edited.id }))).toContain('Use the new id.')
  run.as('runner', 'claim', { step: edited.id })
  run.as('boss', 'halt')
  expect(run.now(edited)).toMatchObject({ edited_by: 'boss', edit_comment: undefined })
})

test.each([
  ['args.amount <= 1000 && input.tier == "gold"', [['amount']]],
  ["args.to['bank code'].startsWith('X') || has(args.memo)", [['to', 'bank code'], ['memo']]],
  ['args.lines.all(line, line.count < 5) && args.tags[0] in facts.tags', [['lines'], ['tags']]],
  ['size(args) > 0', []],
])('%s asks about %j', (source, paths) => {
  expect(argPathsIn(source)).toEqual(paths)
})

test('a review shows every edit since the agent proposed, and no approval that has lapsed', () => {
  const { simulator, open } = streamWith({ contracts, approvers: { role: 'boss', quorum: 2 } })
  simulator.addPrincipal({ id: 'deputy', kind: 'human', roles: ['boss'] })
  const run = open()
  const edit = (who: string, { id }, args) => run.as(who, 'approval', { step: id, decision: 'edit', args })
  const first = edit('boss', run.propose('pay', { amount: 1 }), { amount: 9 })
  const second = edit('deputy', first, { amount: 9, memo: 'Typo.' })
  const review = () => run.as('boss', 'reviewStep', { step: second.id })
  expect(review()).toMatchObject({ editors: ['boss', 'deputy'], step: { approved_by: ['deputy'] } })
  expect(review().original_args).toEqual({ amount: 1 })
  simulator.addPrincipal({ id: 'deputy', kind: 'human', roles: [] })
  expect(review().step.approved_by).toEqual([])
})

test('a resolution is told what its result lacks, and a rule that only warns does not refuse it', () => {
  const ensure = [
    { id: 'settled', that: 'result.ok', message: 'It must be ok.' },
    { id: 'quick', that: 'false', else: 'warn' },
  ]
  const { simulator, open } = streamWith({ contracts: { pay: { ...contracts.pay, require: [], ensure } } })
  const run = open()
  const { id: step } = run.propose('pay')
  run.as('runner', 'claim', { step })
  run.as('runner', 'result', { step, unknown: 'Timed out.' })
  const command = { type: 'resolve', run: run.id, step, outcome: 'verified', result: { ok: false } } as const
  const [reply] = simulator.decide([{ caller: { id: 'boss', key: null, environment: null }, command }]).replies
  expect(reply).toMatchObject({ problem: { detail: expect.stringContaining('passes settled. It must be ok.') } })
  expect(run.as('boss', 'resolve', { ...command, result: { ok: true } }).status).toBe('verified')
})
