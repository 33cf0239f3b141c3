import fc from 'fast-check'
import { expect, test } from 'vitest'
import { followUp } from '../../src/connectors/attempt'

const FIRST = { sends: 0, deadline: 60_000 }
const answer = (status, headers = {}) => ({
  ...(status < 300 ? { result: 1 } : status < 500 ? { error: 'no' } : { unknown: '?' }),
  status,
  headers: new Headers(headers),
})

test.each([
  [429, '7', 7000],
  [403, '7', 7000],
  [429, new Date(9000).toUTCString(), 9000],
  [429, '0', 500],
  [429, 'soon', 500],
])('a %i with Retry-After %s is sent again at %i', (status, wait, at) => {
  expect(followUp(answer(status, { 'retry-after': wait }), FIRST, false, 0)).toMatchObject({
    at,
    progress: { sends: 1 },
  })
})

test.each([
  [answer(429, { 'retry-after': '61' }), false, { error: 'no' }],
  [answer(403), true, { error: 'no' }],
  [answer(409), true, { error: 'no' }],
  [answer(503, { 'retry-after': '1' }), false, { unknown: '?' }],
  [answer(500, { 'stripe-should-retry': 'false' }), true, { unknown: '?' }],
])('%j ends the step', (attempt, idempotent, outcome) => {
  expect(followUp(attempt, FIRST, idempotent, 0)).toEqual(outcome)
})

test('whatever an upstream answers, a step ends in time, is repeated only when that is safe, and never fails in doubt', () => {
  const statuses = fc.array(fc.constantFrom(200, 401, 402, 409, 429, 500), { minLength: 30, maxLength: 30 })
  const play = (answers, idempotent) => {
    let next = { at: 0, progress: FIRST }
    const seen = []
    while ('at' in next) {
      expect(next.at).toBeLessThan(FIRST.deadline)
      if (seen.includes(500)) expect(idempotent).toBe(true)
      seen.push(answers[seen.length])
      next = followUp(answer(seen.at(-1)), next.progress, idempotent, next.at)
    }
    if ('error' in next && seen.includes(500)) expect(seen.at(-1)).toBe(402)
  }
  fc.assert(fc.property(statuses, fc.boolean(), play), { seed: 1, numRuns: 500 })
})
