import { expect, test } from 'vitest'
import { lostHistory, unhonouredLimits } from '../../src/authoring/upgrade'

const policy = (resource: string, key: string) => ({
  streams: { s: { contracts: { pay: { resource, once: key } }, budgets: [{ id: 'cap', max: 1, per: 'stream', key }] } },
})

test.each([
  ['resource', ['once on pay in s', 'the budget cap in s']],
  ['args.id', []],
])('a new resource changes the limits keyed by %s: %j', (key, limits) => {
  expect(unhonouredLimits(policy('args.a', key), policy('args.b', key), ['s'])).toEqual(limits)
})

const PAY = { resource: 'args.a', once: "resource + 'x'" }
const CAP = { id: 'cap', actions: ['pay'], max: 1, per: 'stream', key: 'args.to' }
const shop = (contracts = { pay: PAY }, budget = CAP, name = 's', more = {}) => ({
  streams: { [name]: { contracts, budgets: [budget], ...more } },
})

test.each([
  ['a renamed action', shop({ send: PAY }), ['once on pay in s .* it is gone.*renamed_from: pay']],
  ['a renamed budget', shop(undefined, { ...CAP, id: 'top' }), ['budget cap in s .*renamed_from: cap']],
  ['a renamed stream', shop(undefined, CAP, 't'), ['once on pay.*renamed_from: s', 'cap .*its stream is gone']],
  ['a removed key', shop({ pay: {} }), ['once on pay']],
  ['another key', shop({ pay: { ...PAY, once: 'args.b' } }), ['once on pay .* keyed differently']],
  ['another resource', shop({ pay: { ...PAY, resource: 'args.b' } }), ['once on pay .* keyed differently']],
  ['another owner', shop(undefined, { ...CAP, per: 'principal' }), ['cap .* keyed differently']],
  ['another limit', shop(undefined, { ...CAP, max: 2, window: '1h' }), []],
  ['another layout', shop({ pay: { ...PAY, once: '(resource)+"x"' } }), []],
])('what %s loses', (_, next, lost) => {
  expect(lostHistory(shop(), next)).toEqual(lost.map((sentence) => expect.stringMatching(sentence)))
})

test('renaming with the first names loses nothing and halts nothing, however often', () => {
  const renamed = (name: string, first = 'pay') =>
    shop(
      { [name]: { ...PAY, renamed_from: first } },
      { ...CAP, id: name, renamed_from: 'cap', actions: [name] },
      name,
      { renamed_from: 's' },
    )
  for (const before of [shop(), renamed('b')]) {
    expect([lostHistory(before, renamed('c')), unhonouredLimits(before, renamed('c'), ['s'])]).toEqual([[], []])
  }
  expect(lostHistory(renamed('b'), renamed('c', 'b'))).toEqual([expect.stringContaining('renamed_from: pay')])
})
