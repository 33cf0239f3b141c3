// Plays a list of operations on the pages of a new object, and gives what each returned and the rows that are left.
import { DurableObject } from 'cloudflare:workers'
import { Pages } from '../../src/stream/pages'
import { migrate } from '../../src/stream/schema'

export class StreamObject extends DurableObject {
  play(operations) {
    const { storage } = this.ctx
    migrate(storage)
    const pages = new Pages(storage.sql)
    const run = {
      write: (changes) => pages.write(new Map(changes)),
      get: (key) => pages.get(key),
      scan: (prefix, range) => [...pages.scan(prefix, range)],
      clear: (prefix, spared) => pages.clear({ prefix, spared: new Set(spared) }),
    }
    const results = operations.map(([name, ...args]) => run[name](...args))
    return { results, rows: storage.sql.exec('SELECT lines FROM pages ORDER BY first').toArray() }
  }
}

export default {
  fetch: async (request, { STREAMS }) =>
    Response.json(await STREAMS.get(STREAMS.newUniqueId()).play(await request.json())),
}
