import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Draft } from '../../src/engine/state/store'
import { useWorker } from '../support/worker'

const play = useWorker(new URL('pages-worker.js', import.meta.url), { STREAMS: 'StreamObject' })

const text = (length: number) => JSON.stringify('é\t\n'.padEnd(length, 'x'))
const key = fc.string({ unit: fc.constantFrom('a', 'b', '/'), minLength: 1, maxLength: 4 })
const prefix = fc.constantFrom('', 'a', 'b', 'a/', 'ab', 'c')
const value = fc.option(fc.constantFrom(1, 3000, 3000, 9000, 40_000).map(text))
const range = fc.record({ after: key, reverse: fc.boolean() }, { requiredKeys: [] })
const operation = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.tuple(fc.constant('write'), fc.array(fc.tuple(key, value), { maxLength: 20, size: 'max' })),
  },
  { weight: 3, arbitrary: fc.tuple(fc.constant('get'), key) },
  { weight: 3, arbitrary: fc.tuple(fc.constant('scan'), prefix, range) },
  { weight: 1, arbitrary: fc.tuple(fc.constant('clear'), prefix, fc.array(key, { maxLength: 3 })) },
)

function modelled(model: Draft, [name, subject, range]) {
  if (name === 'get') return model.get(subject) ?? null
  if (name === 'scan') return [...model.scan(subject, range)]
  if (name === 'write') {
    for (const [key, json] of subject) model.put(key, json ?? undefined)
    return null
  }
  model.clear({ prefix: subject, spared: new Set(range) })
  return null
}

test("an object's pages behave as the engine's own map does, and keep nothing that was deleted", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(operation, { maxLength: 30, size: 'max' }), async (operations) => {
      const model = new Draft()
      const { results, rows } = await play(operations)
      expect(results).toEqual(operations.map((each) => modelled(model, each)))
      const kept = Array.from(model.scan(''), ([key, json]) => `${key}\t${json}\n`)
      expect(rows.map(({ lines }) => lines).join('')).toBe(kept.join(''))
      for (const { lines } of rows) expect(lines.length < 32_768 ? lines !== '' : kept.includes(lines)).toBe(true)
    }),
    { seed: 1, numRuns: 150 },
  )
})

test('neighbours share a row, and a key cannot be made to match across lines', async () => {
  const steps = Array.from({ length: 100 }, (_, index) => [`step/${index}`, text(900)])
  const pair = [
    ['a', '1'],
    ['b', '2'],
  ]
  const { results, rows } = await play([
    ['write', [...steps, ...pair]],
    ['get', 'a\t1\nb'],
  ])
  expect([rows.length, results[1]]).toEqual([6, null])
})
