import { createHmac } from 'node:crypto'
import { fold } from '../../base/fold'
import type { Json } from '../../base/json'
import { fromJson } from '../../policy/cel/values'
import type { Tag } from '../../policy/key'
import { Meter } from '../../policy/work'
import type { RunContext } from '../context'
import type { StreamTables } from '../state/tables'
import type { Transaction } from '../transaction'

// A tag's value may name a person, so only a keyed hash of it is stored, and no receipt has even that.

/** Of one tag in one call, which must fit in a transaction. */
const MAX_VALUES = 256

const hashOfTag = ({ world }: Transaction, tag: string): string =>
  createHmac('sha256', world.tagKey ?? '')
    .update(`${world.directory.tenant.id}/${tag}`)
    .digest('hex')
    .slice(0, 32)

/** A tag that cannot be worked out, as when its arg was left out, gives no value and stops nothing. */
export function tagRun({ tx, run }: RunContext, tags: readonly Tag[], variable: 'input' | 'args', value: Json): void {
  const { runsByTag, tagsByRun } = tx.tables
  for (const tag of tags) {
    const meter = new Meter()
    let values: string[] = []
    try {
      values = tag({ meter, read: (name) => (name === variable ? fromJson(value) : undefined) })
    } catch {}
    for (const hash of values.slice(0, MAX_VALUES).map((each) => hashOfTag(tx, each))) {
      if (tagsByRun.within(run.id).get(hash)) continue
      tagsByRun.within(run.id).put(hash, true)
      runsByTag.within(hash).put(run.id, true)
    }
  }
}

export function untagRun({ runsByTag, tagsByRun }: StreamTables, run: string): void {
  for (const [hash] of [...tagsByRun.within(run).scan()]) {
    tagsByRun.within(run).delete(hash)
    runsByTag.within(hash).delete(run)
  }
}

/** The ids of the runs with `NAME:VALUE`, newest first. The value is tried as written too, since a tag may use `exact`. */
export function* taggedRuns(tx: Transaction, tag: string, after: string | undefined): Iterable<string> {
  const split = tag.indexOf(':') + 1
  const spellings = new Set([tag.slice(0, split) + fold(tag.slice(split)), tag])
  const tables = [...spellings].map((each) => tx.tables.runsByTag.within(hashOfTag(tx, each)))
  for (let last = after; ; ) {
    const next = tables.flatMap((table) => {
      const [row] = table.scan({ after: last, reverse: true })
      return row ? [row[0]] : []
    })
    last = next.sort().at(-1)
    if (last === undefined) return
    yield last
  }
}
