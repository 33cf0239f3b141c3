import fc from 'fast-check'
import { expect, test } from 'vitest'
import { holds, implies } from '../../../src/authoring/check/formula'
import { compileExpression } from '../../../src/policy/cel/expression'
import { parseExpression } from '../../../src/policy/cel/syntax'
import { fromJson } from '../../../src/policy/cel/values'
import { compileSchema } from '../../../src/policy/schema'
import { Meter } from '../../../src/policy/work'
import { codesIn, withContract } from './policies'

// The guard's own evaluator and validator are the reference, on every args that a small grid holds.
const VALUES = [undefined, -1, 0, 0.5, 1, 1.5, 2, 3, 'a', 'b', '', true, false, null, ['k'], { k: 1 }, { k: 'a' }]
const GRID = VALUES.flatMap((x) => VALUES.map((y) => JSON.parse(JSON.stringify({ x, y }))))

const term = fc.constantFrom('args.x', 'args.x', 'args.x', "args['x']", 'args.y', 'args.x.k', 'size(args.x)')
const literal = fc.constantFrom('-1', '0', '1', '1.0', '1.5', '2', '2u', "'a'", "'b'", 'true', 'null')
const operator = fc.constantFrom('<', '<=', '>', '>=', '==', '!=')
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(' '))

const { rule } = fc.letrec((tie) => ({
  rule: fc.oneof(
    { maxDepth: 3 },
    { arbitrary: joined(term, operator, literal), weight: 5 },
    joined(literal, operator, term),
    joined(term, 'in [', literal, ',', literal, ']'),
    fc.constantFrom(
      'has(args.x)',
      'has(args.x.k)',
      "'x' in args",
      "'k' in args.x",
      'args.y',
      'args.x < args.y',
      'false',
    ),
    { arbitrary: joined('!(', tie('rule'), ')'), weight: 2 },
    { arbitrary: joined('(', tie('rule'), fc.constantFrom('&&', '||'), tie('rule'), ')'), weight: 3 },
    joined('(', tie('rule'), '?', tie('rule'), ':', tie('rule'), ')'),
  ),
}))

const bound = fc.constantFrom(0, 1, 1.5, 2)
const some = (keys) => fc.record(keys, { requiredKeys: [] })
const plain = fc.oneof(
  some({
    type: fc.constantFrom('number', 'integer', 'string', 'boolean', ['integer', 'null']),
    minimum: bound,
    exclusiveMaximum: bound,
  }),
  some({ enum: fc.subarray([0, 1, 'a', null, ['k']], { minLength: 1 }), exclusiveMinimum: bound, maximum: bound }),
  some({ type: fc.constant('object'), required: fc.constant(['k']), properties: fc.constant({ k: { const: 1 } }) }),
  fc.boolean(),
)
const member = fc.oneof(
  plain,
  fc.dictionary(fc.constantFrom('anyOf', 'oneOf', 'allOf'), fc.tuple(plain, plain), { maxKeys: 1 }),
)
const schema = some({ properties: some({ x: member, y: member }), required: fc.subarray(['x', 'y']) })

function passes(source) {
  const expression = compileExpression(source)
  return (args) => {
    try {
      return expression.evaluate({ meter: new Meter(), read: () => fromJson(args) }) === true
    } catch {
      return false
    }
  }
}

test('a contradiction is never reported for rules that some args satisfy', () => {
  let reported = 0
  fc.assert(
    fc.property(schema, fc.array(rule, { minLength: 1, maxLength: 3 }), (args, rules) => {
      const require = rules.map((that, index) => ({ id: `r${index}`, that }))
      if (
        !codesIn(withContract(`args: ${JSON.stringify(args)}\nrequire: ${JSON.stringify(require)}`)).includes(
          'contradiction',
        )
      )
        return
      reported++
      const fits = compileSchema(args)
      const checks = rules.map(passes)
      expect(GRID.find((each) => !fits(each, 'args') && checks.every((check) => check(each)))).toBeUndefined()
    }),
    { seed: 5, numRuns: 500 },
  )
  expect(reported).toBeGreaterThan(80)
})

test('one rule is said to imply another only if no args pass the first alone', () => {
  let claimed = 0
  fc.assert(
    fc.property(rule, rule, (premise, conclusion) => {
      if (!implies(holds(parseExpression(premise)), parseExpression(conclusion))) return
      claimed++
      const [first, second] = [premise, conclusion].map(passes)
      expect(GRID.find((args) => first(args) && !second(args))).toBeUndefined()
    }),
    { seed: 5, numRuns: 1000 },
  )
  expect(claimed).toBeGreaterThan(30)
})
