// Appends transactions to the journal of a new object, and gives what an object that then woke would read.
import { DurableObject } from 'cloudflare:workers'
import { brotliCompressSync, constants } from 'node:zlib'
import { signRows } from '../../src/log/writer'
import { headOf } from '../../src/receipts/format'
import { migrate } from '../../src/stream/schema'
import { SqlJournal } from '../../src/stream/sql-journal'

const signer = { sign: (receipt) => receipt }
const compress = (text) =>
  text === null ? null : brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } })

/** Rewrites the rows from `seq` on as release 0.1 stored its large ones. */
function compressFrom(sql, seq) {
  const update = "UPDATE journal_v3 SET receipts = ?, payloads = ?, changes = ?, size = ?, runs = '' WHERE seq = ?"
  for (const row of sql.exec('SELECT * FROM journal_v3 WHERE seq >= ?', seq).toArray()) {
    const { receipts, payloads, changes } = row
    sql.exec(update, ...[receipts, payloads, changes].map(compress), receipts.length + payloads.length, row.seq)
  }
}

export class StreamObject extends DurableObject {
  play({ transactions, reads }) {
    const { storage } = this.ctx
    const written = new SqlJournal(storage.sql, migrate(storage))
    for (const { entries, changes, compressed } of transactions) {
      written.append(signRows(entries, signer), headOf(entries.at(-1).receipt), changes)
      if (compressed) compressFrom(storage.sql, entries[0].receipt.seq)
    }
    // Back to the release's schema, so that waking migrates it.
    storage.sql.exec("ALTER TABLE journal_v3 RENAME TO journal_v2; UPDATE meta SET value = '2' WHERE name = 'version'")
    const woken = new SqlJournal(storage.sql, migrate(storage))
    return {
      head: woken.head,
      backlogs: [written.backlog, woken.backlog],
      changes: woken.changesFrom(0),
      pages: reads.map((read) => woken.read(...read)),
    }
  }
}

export default {
  fetch: async (request, { STREAMS }) =>
    Response.json(await STREAMS.get(STREAMS.newUniqueId()).play(await request.json())),
}
