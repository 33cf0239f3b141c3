// Stands in front of the Worker and its objects, and counts what Cloudflare bills. /meter reads and resets the counts.
import worker, { StreamObject as RealObject } from './worker.js'

const none = () => ({ requests: 0, objectCalls: 0, rows: 0, objects: 0 })
let counts = none()
let cursors = []

function watch(target, method, note) {
  const real = target[method].bind(target)
  target[method] = (...args) => {
    const result = real(...args)
    note(result)
    return result
  }
}

export class StreamObject extends RealObject {
  constructor(state, env) {
    const bucket = new Proxy(env.ARCHIVE, {
      get(target, method) {
        if (method === 'put') counts.objects++
        return target[method].bind(target)
      },
    })
    super(state, { ...env, ARCHIVE: bucket })
    // A cursor's count is final only once it has been read to its end.
    watch(state.storage.sql, 'exec', (cursor) => cursors.push(cursor))
    watch(state.storage, 'setAlarm', () => counts.rows++)
  }

  async call(text) {
    counts.objectCalls++
    return super.call(text).finally(tally)
  }

  async alarm() {
    counts.objectCalls++
    return super.alarm().finally(tally)
  }
}

function tally() {
  for (const cursor of cursors) counts.rows += cursor.rowsWritten
  cursors = []
}

export default {
  fetch(request, env, execution) {
    if (!request.url.endsWith('/meter')) {
      counts.requests++
      return worker.fetch(request, env, execution)
    }
    const reply = Response.json(counts)
    counts = none()
    return reply
  },
}
