import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isoTime, parseDuration } from '../../src/base/duration'

test('reads each unit', () => {
  expect(['0s', '90s', '15m', '24h', '30d'].map(parseDuration)).toEqual([0, 90e3, 900e3, 86_400e3, 2_592_000e3])
})

test.each(['', '5', 'h', '-1h', '1.5h', '1H', '1h30m', ' 1h', '1h\n', '1ms', '1000000d'])('refuses %j', (text) => {
  expect(() => parseDuration(text)).toThrow(/not a duration/)
})

test('the longest duration still gives a date', () => {
  expect(isoTime(Date.UTC(2030, 0) + parseDuration('999999d'))).toMatch(/^47\d\d-/)
})

test('a time is written as a date writes it', () => {
  const same = (time) => isoTime(time) === new Date(time).toISOString()
  const examples = [[0], [-1], [7], [999], [1000], [8.64e15]]
  fc.assert(fc.property(fc.integer({ min: -1e13, max: 1e15 }), same), { seed: 1, examples })
})
