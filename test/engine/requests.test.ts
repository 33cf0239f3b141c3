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
