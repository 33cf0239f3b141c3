import fc from 'fast-check'
import { expect, test } from 'vitest'
import { fromLines } from '../../src/log/archive'
import { useWorker } from '../support/worker'

const play = useWorker(new URL('journal-worker.js', import.meta.url), { STREAMS: 'StreamObject' })

const RUNS = ['run_a', 'run_b', 'run_c']
const ALL = 1e8

function entryOf(seq: number, run: string | null, text: string) {
  const receipt = { seq, hash: String(seq).padStart(200, '0'), ...(seq % 2 ? { run } : { run: null, ended_run: run }) }
  return { receipt, payload: text ? { value: { text }, until: 1 } : undefined }
}

// On either side of the size that starts another row.
const text = fc
  .constantFrom(0, 10, 9000, 20_000, 150_000)
  .map((length) => length && '\uFEFFé\0\n😀\ud800'.padEnd(length, 'x'))
const transaction = fc.record({
  lines: fc.array(fc.tuple(fc.constantFrom(null, ...RUNS), text), { minLength: 1, maxLength: 4 }),
  compressed: fc.boolean(),
  changes: fc.option(text.map((value) => JSON.stringify({ value }))),
})

test('a woken journal reads back what was appended, whether or not a row is compressed', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(transaction, { minLength: 1, maxLength: 5 }), async (drawn) => {
      let seq = 0
      const transactions = drawn.map(({ lines, ...rest }) => ({
        entries: lines.map(([run, text]) => entryOf(seq++, run, text)),
        ...rest,
      }))
      const entries = transactions.flatMap(({ entries }) => entries)
      const reads = ['', ...RUNS].map((run) => [0, ALL, run])
      const { head, backlogs, changes, pages } = await play({ transactions, reads })
      const [{ rows }, ...ofRuns] = pages
      const [receipts, payloads] = ['receipts', 'payloads'].map((column) => rows.map((row) => row[column]).join(''))

      expect(fromLines(receipts)).toEqual(entries.map(({ receipt }) => receipt))
      expect(fromLines(payloads)).toMatchObject(entries.flatMap(({ payload }) => payload ?? []))
      expect(changes).toEqual(transactions.flatMap(({ changes }) => changes ?? []))
      expect(head).toEqual({ size: seq, hash: entries.at(-1).receipt.hash })
      expect(backlogs).toEqual(Array(2).fill(Buffer.byteLength(receipts + payloads)))
      expect(ofRuns).toEqual(
        RUNS.map((run) => ({ rows: rows.filter((row) => row.receipts.includes(run)), start: 0, next: null })),
      )
    }),
    { seed: 1, numRuns: 40 },
  )
})

test('a page is bounded by the size of its rows as text, however small they are in storage', async () => {
  const transactions = [0, 1, 2, 3].map((seq) => ({
    entries: [entryOf(seq, null, 'x'.repeat(100_000))],
    changes: null,
    compressed: true,
  }))
  const { pages } = await play({ transactions, reads: [[1, 150_000]] })
  expect(pages).toMatchObject([{ rows: [{ seq: 1 }, { seq: 2 }], next: 3 }])
})
