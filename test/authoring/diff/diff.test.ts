import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { policyDiff } from '../../../src/api/policy-diff'
import { diffPolicies } from '../../../src/authoring/diff'
import { policyFormat } from '../../../src/policy/format'

const cases = parse(readFileSync(new URL('cases.yaml', import.meta.url), 'utf8'))
const OPPOSITE = { loosened: 'tightened', changed: 'changed', same: 'same' }

const policy = ({ stream = {}, contract = {} }: { stream?: object; contract?: object }) =>
  policyFormat.parse({
    version: 1,
    streams: { s: { actors: ['a'], contracts: { get: { effect: 'read', ...contract } }, ...stream } },
  })

const rows = Object.entries(cases).flatMap(([level, keys]) =>
  Object.entries(keys).flatMap(([key, pairs]) => pairs.map((pair) => [level, key, ...pair])),
)

test.each(rows)('%s %s: %j to %j is %s', (level, key, before, after, direction) => {
  const [old, next] = [before, after].map((value) => policy({ [level]: value === null ? {} : { [key]: value } }))
  const found = (a, b) => policyDiff.parse(diffPolicies(a, b)).changes.map((change) => [change.key, change.direction])
  const expected = (shift) => (shift === 'same' ? [] : [[key, shift]])
  expect(found(old, next)).toEqual(expected(direction))
  expect(found(next, old)).toEqual(expected(OPPOSITE[direction]))
})

test('every key of the format has a case', () => {
  const { contracts, ...stream } = policyFormat.shape.streams.valueType.shape
  expect(Object.keys(cases.stream).sort()).toEqual(Object.keys(stream).sort())
  expect(Object.keys(cases.contract).sort()).toEqual(Object.keys(contracts.valueType.shape).sort())
})

test('what loosens in part is loosened, whichever way it goes', () => {
  const [one, other] = [['a'], ['b']].map((readers) => policy({ contract: { readers } }))
  expect(diffPolicies(one, other).counts).toEqual({ loosened: 1, tightened: 0, changed: 0 })
  expect(diffPolicies(other, one).counts).toEqual({ loosened: 1, tightened: 0, changed: 0 })
})

const budget = (keys) => ({ stream: { budgets: [{ id: 'b', max: 1, per: 'stream', ...keys }] } })
const rule = (otherwise) => ({ contract: { require: [{ id: 'r', that: 'false', else: otherwise }] } })
const args = (schema) => ({ contract: { args: schema } })

test.each([
  ["a run's budget becomes each principal's", budget({ per: 'run' }), budget({ per: 'principal' })],
  ['a budget starts empty under another per', budget({ per: 'principal' }), budget({})],
  ['a budget starts empty without its key', budget({ key: 'args.id' }), budget({})],
  ["a grant stands in for a quorum's approval", rule('ask'), rule('grant')],
  ['no match is needed', args({ contains: { const: 1 } }), args({ contains: { const: 1 }, minContains: 0 })],
  [
    'members become evaluated',
    args({ unevaluatedProperties: false }),
    args({ unevaluatedProperties: false, additionalProperties: { type: 'string' } }),
  ],
  [
    'items become evaluated',
    args({ unevaluatedItems: false }),
    args({ unevaluatedItems: false, items: { type: 'string' } }),
  ],
])('a change is not called tightened where %s', (_, before, after) => {
  const { counts } = diffPolicies(policy(before), policy(after))
  expect([counts.tightened, counts.loosened + counts.changed]).toEqual([0, 1])
})

test('a change names its stream, contract and rule, with both values', () => {
  const [before, after] = ['args.n < 1', 'args.n < 2'].map((that) => ({ id: 'small', that }))
  expect(
    diffPolicies(policy({ contract: { require: [before] } }), policy({ contract: { require: [after] } })).changes,
  ).toEqual([
    {
      stream: 's',
      action: 'get',
      key: 'require',
      id: 'small',
      path: 'streams.s.contracts.get.require.small',
      kind: 'modified',
      direction: 'loosened',
      before,
      after,
    },
  ])
})

test('a new contract or stream loosens, and a removed one tightens', () => {
  const summary = (a, b) => diffPolicies(a, b).changes.map(({ path, kind, direction }) => [path, kind, direction])
  const renamed = { ...policy({ stream: { contracts: { constructor: { effect: 'read' } } } }), roles: ['a'] }
  expect(summary(policy({}), renamed)).toEqual([
    ['roles', 'added', 'changed'],
    ['streams.s.contracts.constructor', 'added', 'loosened'],
    ['streams.s.contracts.get', 'removed', 'tightened'],
  ])
  expect(summary(undefined, policy({}))).toEqual([['streams.s', 'added', 'loosened']])
  expect(summary(renamed, structuredClone(renamed))).toEqual([])
})
