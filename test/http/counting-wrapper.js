// Stands in front of the Worker and its objects, and counts their calls to D1 and R2. /counts reads and resets them.
// /places gives where each object was asked to be, which the local runtime ignores or refuses.
import { AsyncLocalStorage } from 'node:async_hooks'
import worker, { StreamObject as RealObject } from './worker.js'

export { InboxObject } from './worker.js'

/** Sealing is the work of an alarm, which no reply waits for. */
const inAlarm = new AsyncLocalStorage()
let counts = { d1: 0, r2: 0 }

const counted = (binding, kind) =>
  new Proxy(binding, {
    get(_, method) {
      if (!inAlarm.getStore()) counts[kind]++
      return binding[method].bind(binding)
    },
  })

const places = {}

const placing = (streams, jurisdiction) => ({
  jurisdiction: (name) => placing(streams, name),
  getByName(name, options) {
    places[name] = { jurisdiction, ...options }
    return streams.getByName(name)
  },
})

const observed = new WeakMap()

function observe(env) {
  if (!observed.has(env))
    observed.set(env, {
      ...env,
      DIRECTORY: counted(env.DIRECTORY, 'd1'),
      ARCHIVE: counted(env.ARCHIVE, 'r2'),
      STREAMS: placing(env.STREAMS),
    })
  return observed.get(env)
}

export class StreamObject extends RealObject {
  constructor(state, env) {
    super(state, observe(env))
  }

  alarm() {
    return inAlarm.run(true, () => super.alarm())
  }
}

export default {
  scheduled: (controller, env, execution) => worker.scheduled(controller, observe(env), execution),
  fetch(request, env, execution) {
    if (request.url.endsWith('/places')) return Response.json(places)
    if (!request.url.endsWith('/counts')) return worker.fetch(request, observe(env), execution)
    const reply = Response.json(counts)
    counts = { d1: 0, r2: 0 }
    return reply
  },
}
