import { expect, test } from 'vitest'
import { unhonouredLimits } from '../../src/policy/upgrade'

const policy = (resource: string, key: string) => ({
  streams: { s: { contracts: { pay: { resource, once: key } }, budgets: [{ id: 'cap', max: 1, per: 'stream', key }] } },
})

test.each([
  ['resource', ['once on pay in s', 'the budget cap in s']],
  ['args.id', []],
])('a new resource changes the limits keyed by %s: %j', (key, limits) => {
  expect(unhonouredLimits(policy('args.a', key), policy('args.b', key), ['s'])).toEqual(limits)
})
