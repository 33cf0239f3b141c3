import { expect, test } from 'vitest'
import { MINUTE } from '../../src/base/duration'
import { readReceipts } from '../../src/log/reader'
import { indexOf } from '../../src/receipts/filter'

const timeOf = (seq) => new Date(seq * MINUTE).toISOString()
const segments = Array.from({ length: 5000 }, (_, n) => {
  const receipts = Array.from({ length: 10 }, (_, i) => n * 10 + i).map((seq) => ({
    seq,
    time: timeOf(seq),
    correlation_id: `c${seq}`,
  }))
  // The oldest were sealed before there were indexes.
  const index = n < 2 ? '' : indexOf(receipts)
  return { first: n * 10, last: n * 10 + 9, from: receipts[0].time, to: receipts[9].time, index, receipts }
})

async function search(filter) {
  const cost = { lists: 0, reads: 0 }
  const archive = {
    has: async (first) => first % 10 === 0,
    receipts: async (first) => ++cost.reads && segments[first / 10].receipts,
    async list(first, limit = 1000) {
      cost.lists++
      const from = Math.ceil(first / 10)
      return { segments: segments.slice(from, from + limit), more: from + limit < segments.length }
    },
  }
  const journal = { read: () => ({ start: 50_000, rows: [], next: null }) }
  const found = []
  for (let after: string | null = ''; after !== null; ) {
    const page = await readReceipts({ archive, journal }, filter, { after, limit: 100 })
    found.push(...page.items.map(({ seq }) => seq))
    after = page.cursor
  }
  return { found, ...cost }
}

test.each([3, 24_999, 25_000, 49_999])(
  'receipt %i of 50,000 is found in a few reads, by time or correlation id',
  async (seq) => {
    for (const filter of [{ since: timeOf(seq), until: timeOf(seq + 1) }, { correlation_id: `c${seq}` }]) {
      const { found, lists, reads } = await search(filter)
      expect(found).toEqual([seq])
      expect(lists + reads).toBeLessThanOrEqual(12)
    }
  },
)
