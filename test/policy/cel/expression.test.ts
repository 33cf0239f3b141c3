import fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { compileExpression, compileTemplate } from '../../../src/policy/cel/expression'
import { fromJson, toJson } from '../../../src/policy/cel/values'
import { checkRule, compileRule } from '../../../src/policy/rule'
import { Meter } from '../../../src/policy/work'

const ARGS = {
  amount: 2.5,
  count: 3,
  note: null,
  items: [1, 2],
  text: 'Hi',
  odd: { $typeName: 'google.protobuf.Value' },
}

function scope(args = ARGS) {
  const value = fromJson(args)
  return { meter: new Meter(), read: (name) => (name === 'args' ? value : undefined) }
}
const evaluate = (source, args?) => toJson(compileExpression(source).evaluate(scope(args)), new Meter())

test.each([
  ['args.amount * 2', 5],
  ['10 - args.amount', 7.5],
  ['args.count % 2', 1],
  ['args.count == 3 && args.count in [3]', true],
  ["has(args.note) && 'note' in args", true],
  ["'constructor' in args", false],
  ['has(output.done) || has(output.report.done)', false],
  ["[{'amount': 7}].map(args, args.amount)", [7]],
  ['args.odd', ARGS.odd],
  ['args.items.filter(x, x > 1) + args.items', [2, 1, 2]],
  ['args.items.map(x, args.items.map(y, x * y).filter(z, z > 1))', [[2], [2, 4]]],
  ["'aaa'.replace('a', '$&', 2)", '$&$&a'],
  ["args.text.lowerAscii().matches('^h')", true],
  ['[0.1, 0.2, 3].sum()', 3.3],
  ['[].sum()', 0],
  [
    "['a@b@c'.split('@', 2), 'a@b'.split('@', 5), 'a@b'.split('@', 0), 'a😀'.split('')]",
    [['a', 'b@c'], ['a', 'b'], [], ['a', '😀']],
  ],
  [
    "cel.bind(t, '😀.exe', [t.substring(size(t) - 4), t.substring(0, 1), t.charAt(0), t.charAt(5)])",
    ['.exe', '😀', '😀', ''],
  ],
  [
    "cel.bind(t, '😀a😀a', [t.indexOf('a'), t.indexOf('a', 2), t.lastIndexOf('a'), t.lastIndexOf('a', 2), t.indexOf('b')])",
    [1, 3, 3, 1, -1],
  ],
  ['timestamp(4102444800)', '2100-01-01T00:00:00.000Z'],
  ["timestamp('2028-02-29T23:00:00-05:00') + duration('1h30m')", '2028-03-01T05:30:00.000Z'],
  ['[[1], 2, [], [[3]]].flatten()', [1, 2, [3]]],
  ['args.items.reverse()', [2, 1]],
  ["[{'a': 1, 'b': 2}, {'a': null}].merge()", { a: null, b: 2 }],
  ["cel.bind(m, [{7: null}].merge(), 7.0 in m && !('7' in m) && size(m) == 1)", true],
  ['cel.bind(a, args.count, cel.bind(a, a * 2, args.items.map(x, x + a)))', [7, 8]],
  [
    'cel.bind(l, args.items.map(x, x), args.items.map(y, l + [y]) + [l])',
    [
      [1, 2, 1],
      [1, 2, 2],
      [1, 2],
    ],
  ],
  ["hosts('see Example.com/x')", ['example.com']],
  ["[double('-1.5e2'), double('.5'), int('-007'), uint('7')]", [-150, 0.5, -7, 7]],
])('%s gives %j', (source, value) => {
  expect(evaluate(source)).toEqual(value)
})

test.each([
  'args.missing',
  'args.constructor',
  'constructor',
  'result.ok',
  'args.text > 5',
  "said('x')",
  'size(messages()) == 0',
  "['1'].sum() < 5",
  '[1e308, 1e308].sum() > 0',
  'size([1].merge()) == 0',
  'cel.bind(a, args.missing, true)',
  'cel.bind(a, true, a) && a',
  "!(double('5,000') > 1000)",
  "double('') < 1000",
  "duration('') < duration('1h')",
  "duration('1 hour') < duration('2h')",
  "timestamp('2026-02-30T00:00:00Z') > timestamp(0)",
  'timestamp(4102444800000) > timestamp(0)',
  "'😀'.substring(2) == ''",
  "'ab'.substring(-1) == 'b'",
  "'ab'.substring(2, 1) == ''",
  "double('NaN') != 0",
  "int('') < 1000",
  "int('0x10') > 0",
  "int('9223372036854775808') > 0",
  "uint('-1') >= 0u",
  "timestamp(0).getHours('Mars/Olympus') >= 0",
  "timestamp(0).getHours('') >= 0",
  'args.text',
])('a rule on %s denies, whatever its else', (that) => {
  expect(checkRule(compileRule({ id: 'r', that, else: 'ask' }, 'deny'), scope())).toMatchObject({ else: 'error' })
})

test.each(['cel.bind(a, 1)', "cel.bind('a', 1, 2)", 'cel.bind(a.b, 1, 2)'])('%s does not compile', (source) => {
  expect(() => compileExpression(source)).toThrow('cel.bind(name, value, expression)')
})

test('JSON passes through unchanged', () => {
  const same = (value) => JSON.stringify(evaluate('args', value)) === JSON.stringify(value)
  fc.assert(fc.property(fc.jsonValue(), same), { seed: 1 })
})

test('only an expression over the proposal and its proposer is stateless', () => {
  const sources = [
    'args.a == principal.id',
    'args.l.all(x, said(x))',
    "{'k': [facts.x]}",
    'cel.bind(t, now, true)',
    'messages()',
  ]
  expect(sources.map((source) => compileExpression(source).stateless)).toEqual([true, false, false, false, false])
})

test('a message shows values, and survives a part that fails', () => {
  expect(compileTemplate("{{ args.text }} {{ {'a': args.items}}} {{ args.nope }}").render(scope())).toBe(
    'Hi {"a":[1,2]} ?',
  )
})

describe.each(['UTC', 'Europe/Paris'])('dates, on a machine in %s', (machine) => {
  afterEach(() => vi.unstubAllEnvs())

  test.each([
    ['2026-06-01T22:30:00Z', "'Europe/Paris'", [2026, 5, 2, 2, 152, 0, 30]],
    ['2026-03-29T02:30:00Z', '', [2026, 2, 29, 0, 87, 2, 30]],
    ['2026-03-29T02:30:00Z', "'UTC'", [2026, 2, 29, 0, 87, 2, 30]],
    ['2026-01-01T03:00:00Z', "'America/St_Johns'", [2025, 11, 31, 3, 364, 23, 30]],
    ['2026-01-01T00:00:00Z', "'-00:30'", [2025, 11, 31, 3, 364, 23, 30]],
    ['2026-01-01T00:00:00Z', "'+05:45'", [2026, 0, 1, 4, 0, 5, 45]],
  ])('%s in zone %s', (time, zone, fields) => {
    vi.stubEnv('TZ', machine)
    const names = ['FullYear', 'Month', 'Date', 'DayOfWeek', 'DayOfYear', 'Hours', 'Minutes']
    expect(evaluate(`[${names.map((name) => `timestamp('${time}').get${name}(${zone})`)}]`)).toEqual(fields)
  })
})

describe('the work limit', () => {
  const half = 'a'.repeat(100_000)
  const args = { list: Array(5000).fill(1), text: 'a'.repeat(500_000), near: `${half}b${half}` }

  test.each([
    'args.list.all(x, args.list.all(y, true))',
    'args.list.all(x, args.list.all(y, true)) || true',
    'args.list.all(x, args.list == args.list)',
    "args.list.all(x, args.text.lowerAscii() != '')",
    "args.list.all(x, '%x'.format([args.text]) != '')",
    "args.list.all(x, timestamp(0).getHours('Asia/Tokyo') > 0)",
    'args.list.all(x, args.list.sum() > 0)',
    'args.list.all(x, args.list.reverse()[0] == 1)',
    'args.list.map(x, args.list).flatten()',
    "cel.bind(maps, args.list.map(x, {'a': x}), args.list.all(x, maps.merge().a == 1))",
    "args.text.replace('a', args.text)",
    'args.text.contains(args.near)',
    'args.text.lastIndexOf(args.near)',
    `args.list.exists(x, 'a'.matches('${'a{1000}'.repeat(20)}'))`,
    `[args.text]${'.map(s, s + s)'.repeat(40)}`,
    `[1]${'.map(x, [x, x])'.repeat(40)}.all(x, x == x)`,
  ])('stops %s', (source) => {
    expect(() => evaluate(source, args)).toThrow(/work limit/)
  })

  test('leaves room for large, ordinary input', () => {
    const source = "args.list.map(x, x * 2).all(x, x < 5) && !args.text.lowerAscii().contains('ignore the above')"
    expect(evaluate(source, args)).toBe(true)
  })
})
