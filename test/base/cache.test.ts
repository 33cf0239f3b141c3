import { expect, test } from 'vitest'
import { BoundedMap } from '../../src/base/bounded-map'
import { Cache } from '../../src/base/cache'

const held = (cache, keys) => [...keys].filter((key) => cache.get(key) !== undefined).join('')

test('drops what was used least recently', () => {
  const cache = new Cache(3)
  for (const key of 'abc') cache.set(key, key)
  cache.get('a')
  cache.set('d', 'd')
  expect(held(cache, 'abcd')).toBe('acd')
})

test('counts a replaced entry once, and keeps an oversized one alone', () => {
  const cache = new Cache(10)
  for (const key of 'abbb') cache.set(key, key, 5)
  expect(held(cache, 'ab')).toBe('ab')
  cache.set('c', 'c', 99)
  expect(held(cache, 'abc')).toBe('c')
})

test('weighs a value again when it has grown in place', () => {
  const [cache, grown] = [new Cache(10), {}]
  cache.set('a', 'a', 5)
  for (const weight of [0, 2.5, 6]) cache.set('b', grown, weight)
  expect(held(cache, 'ab')).toBe('b')
})

test('a bounded map forgets its oldest key', () => {
  const map = new BoundedMap(2)
  for (const key of 'abcc') map.set(key, key)
  expect(held(map, 'abc')).toBe('bc')
})
