// Appends transactions to the journal of a new object, and gives what an object that then woke would read.
import { DurableObject } from 'cloudflare:workers'
import { migrate } from '../../src/stream/schema'
import { Journal, signAll } from '../../src/stream/sql-journal'

const signer = { sign: (receipt) => receipt }

export class StreamObject extends DurableObject {
  play({ transactions, reads }) {
    const { storage } = this.ctx
    const meta = migrate(storage)
    const written = new Journal(storage.sql, meta)
    for (const { entries, changes } of transactions) written.append(signAll(entries, signer), changes)
    const woken = new Journal(storage.sql, meta)
    return {
      head: woken.head,
      backlog: woken.backlog,
      changes: woken.changesFrom(0),
      pages: reads.map((read) => woken.rows(...read)),
      stored: storage.sql
        .exec('SELECT total(octet_length(receipts) + octet_length(payloads)) AS n FROM journal_v2')
        .one().n,
    }
  }
}

export default {
  fetch: async (request, { STREAMS }) =>
    Response.json(await STREAMS.get(STREAMS.newUniqueId()).play(await request.json())),
}
