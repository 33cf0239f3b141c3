// Stands in front of the Worker and its objects, and counts what Cloudflare bills. /meter reads and resets the counts.
// /forward?object=NAME&by=MS puts the clock forward, and fires each alarm that this object would have had meanwhile.
import worker, { InboxObject as RealInbox, StreamObject as RealStream } from './worker.js'

const none = () => ({
  requests: 0,
  objectCalls: 0,
  rows: 0,
  rowsRead: 0,
  objects: 0,
  objectsRead: 0,
  logs: 0,
  seconds: 0,
  wakings: 0,
})
let counts = none()
let cursors = []

const realNow = Date.now
let ahead = 0
Date.now = () => realNow() + ahead

function watch(target, method, note) {
  const real = target[method].bind(target)
  target[method] = (...args) => {
    const result = real(...args)
    note(result)
    return result
  }
}

for (const level of ['log', 'error']) watch(console, level, () => counts.logs++)

/** A cursor's count is final only once it has been read to its end. */
function tally() {
  for (const { rowsWritten, rowsRead } of cursors) {
    counts.rows += rowsWritten
    counts.rowsRead += rowsRead
  }
  cursors = []
}

const metering = new WeakMap()

function withMeter(env) {
  const ARCHIVE = new Proxy(env.ARCHIVE, {
    get(target, method) {
      if (method === 'put') counts.objects++
      if (['get', 'head', 'list'].includes(method)) counts.objectsRead++
      return target[method].bind(target)
    },
  })
  if (!metering.has(env)) metering.set(env, { ...env, ARCHIVE })
  return metering.get(env)
}

/** Bills each method as so many calls, and the object for as long as any is running. */
function metered(Base, methods) {
  class Metered extends Base {
    running = 0

    constructor(state, env) {
      super(state, withMeter(env))
      counts.wakings++
      const { storage } = state
      watch(storage.sql, 'exec', (cursor) => cursors.push(cursor))
      watch(storage.kv, 'put', () => counts.rows++)
      const setAlarm = storage.setAlarm.bind(storage)
      storage.setAlarm = (at) => {
        counts.rows++
        this.alarmAt = at
        return setAlarm(at - ahead)
      }
    }

    async forward(by) {
      const until = Date.now() + by
      this.alarmAt ??= ((await this.ctx.storage.getAlarm()) ?? Infinity) + ahead
      while (this.alarmAt <= until) {
        ahead = Math.max(ahead, this.alarmAt - realNow())
        this.alarmAt = Infinity
        await this.alarm()
      }
      ahead = until - realNow()
    }
  }
  for (const [method, calls] of Object.entries(methods)) {
    Metered.prototype[method] = async function (...args) {
      counts.objectCalls += calls
      if (this.running++ === 0) this.since = realNow()
      try {
        return await Base.prototype[method].apply(this, args)
      } finally {
        if (--this.running === 0) counts.seconds += (realNow() - this.since) / 1000
        tally()
      }
    }
  }
  return Metered
}

export const StreamObject = metered(RealStream, { call: 1, alarm: 1, fetch: 1, webSocketMessage: 1 / 20 })
export const InboxObject = metered(RealInbox, { find: 1, list: 1, fetch: 1 })

export default {
  async fetch(request, env, execution) {
    const { pathname, searchParams } = new URL(request.url)
    if (pathname === '/forward') {
      await env.STREAMS.getByName(searchParams.get('object')).forward(Number(searchParams.get('by')))
      return Response.json(null)
    }
    if (pathname !== '/meter') {
      counts.requests++
      return worker.fetch(request, withMeter(env), execution)
    }
    const reply = Response.json(counts)
    counts = none()
    return reply
  },
}
