import fc from 'fast-check'
import { expect, test } from 'vitest'
import { add, decimal, exceeds, subtract } from '../../src/base/decimal'

const double = fc.double({ noNaN: true, noDefaultInfinity: true })

test.each([
  [0.1, '0.1'],
  [-0, '0'],
  [1e21, '1000000000000000000000'],
  [-1.5e-7, '-0.00000015'],
])('%d is written %s', (value, written) => {
  expect(decimal(value)).toBe(written)
})

test('cents add without drift', () => {
  const cents = fc.integer({ min: -1e9, max: 1e9 })
  const adds = (a, b) => add(decimal(a / 100), decimal(b / 100)) === decimal((a + b) / 100)
  fc.assert(fc.property(cents, cents, adds), { seed: 1, examples: [[10, 20]] })
})

test('returning an amount restores the total, whatever their sizes', () => {
  const restores = (a, b) => subtract(add(decimal(a), decimal(b)), decimal(b)) === decimal(a)
  fc.assert(fc.property(double, double, restores), { seed: 1 })
})

test('decimals are ordered as their numbers are', () => {
  const ordered = (a, b) => exceeds(decimal(a), decimal(b)) === a > b
  fc.assert(fc.property(double, double, ordered), { seed: 1, examples: [[5, 5]] })
})

test('whole numbers add exactly on both sides of what a double holds', () => {
  const whole = fc.bigInt({ min: -(10n ** 17n), max: 10n ** 17n })
  const adds = (a, b) => add(`${a}`, `${b}`) === `${a + b}` && subtract(`${a}`, `${b}`) === `${a - b}`
  const examples = [
    [10n ** 15n - 1n, 10n ** 15n - 1n],
    [2n ** 53n, 1n],
    [0n, 0n],
    [-5n, 5n],
  ]
  fc.assert(fc.property(whole, whole, adds), { seed: 1, examples })
})

test.each([
  ['9007199254740993', '9007199254740992'],
  ['5000.00000000000000001', '5000'],
  [`2${'0'.repeat(308)}1`, `2${'0'.repeat(309)}`],
])('%s exceeds a decimal that rounds to the same double', (larger, smaller) => {
  expect([exceeds(larger, smaller), exceeds(smaller, larger)]).toEqual([true, false])
})
