// Stands in front of the real Worker and passes every call to D1, R2, an object or a URL through `intercept`.
// Faults belong to one tenant, so tests do not disturb each other. Locally, objects share this module's state.
import worker, { StreamObject as RealObject } from './worker.js'

export { InboxObject } from './worker.js'

const tenants = new Map()

function faultsOf(tenant) {
  if (!tenants.has(tenant)) tenants.set(tenant, { rules: [], calls: [], fired: [], busy: 0 })
  return tenants.get(tenant)
}

/** A rule is `{call, when, nth?, times?, error?, marks?}`, where `call` is a pattern for names such as `r2.put receipts/…`. */
async function intercept(faults, name, perform) {
  faults.calls.push(name)
  const rule = faults.rules.find((rule) => {
    if (!new RegExp(rule.call).test(name)) return false
    rule.seen = (rule.seen ?? 0) + 1
    return rule.nth ? rule.seen === rule.nth : rule.seen <= (rule.times ?? Infinity)
  })
  faults.busy++
  try {
    if (!rule) return await perform()
    faults.fired.push(name)
    if (rule.when === 'after') await perform()
    throw Object.assign(new Error(rule.error ?? 'injected fault'), rule.marks)
  } finally {
    faults.busy--
  }
}

function faultyDatabase(faults, db) {
  const statement = (real, sql) => ({
    real,
    bind: (...values) => statement(real.bind(...values), sql),
    ...methods(faults, 'd1', real, ['first', 'all', 'run'], () => sql),
  })
  return {
    prepare: (sql) => statement(db.prepare(sql), sql),
    batch: (statements) => intercept(faults, 'd1.batch', () => db.batch(statements.map(({ real }) => real))),
  }
}

function faultyBucket(faults, bucket) {
  async function put(key, ...rest) {
    if (faults.locked && key.startsWith('receipts/') && (await bucket.head(key)))
      throw new Error('put: The object is locked by the bucket policy. (10069)')
    return bucket.put(key, ...rest)
  }
  return {
    ...methods(faults, 'r2', bucket, ['get', 'head', 'list', 'delete'], (key) => key.prefix ?? key),
    ...methods(faults, 'r2', { put }, ['put'], (key) => key),
  }
}

const methods = (faults, kind, target, names, detail) =>
  Object.fromEntries(
    names.map((name) => [
      name,
      (...args) => intercept(faults, `${kind}.${name} ${detail(...args)}`, () => target[name](...args)),
    ]),
  )

const OBJECT_METHODS = Object.getOwnPropertyNames(RealObject.prototype)

function faultyEnv(tenant, env) {
  const faults = faultsOf(tenant)
  return {
    ...env,
    DIRECTORY: faultyDatabase(faults, env.DIRECTORY),
    ARCHIVE: faultyBucket(faults, env.ARCHIVE),
    STREAMS: {
      getByName: (name) => methods(faults, 'object', env.STREAMS.getByName(name), OBJECT_METHODS, () => name),
    },
  }
}

// Upstreams and webhook receivers are at /TENANT/NAME.
const realFetch = globalThis.fetch
globalThis.fetch = (url, init) => {
  const [, tenant, name] = new URL(url).pathname.split('/')
  return intercept(faultsOf(tenant), `fetch.${name}`, () => realFetch(url, init))
}

// The Worker's clock can be put forward, for all tenants. Alarms keep to the real one.
const realNow = Date.now
let clockAhead = 0
Date.now = () => realNow() + clockAhead

const writeBlob = (_, value) => (value instanceof ArrayBuffer ? { blob: [...new Uint8Array(value)] } : value)
const readBlob = (_, value) => (value?.blob ? Uint8Array.from(value.blob) : value)

export class StreamObject extends RealObject {
  constructor(ctx, env) {
    // An object that an alarm wakes is not told its name.
    const name = ctx.id.name ?? ctx.storage.kv.get('name')
    ctx.storage.kv.put('name', name)
    const [tenant] = name.split('/')
    super(ctx, faultyEnv(tenant, env))
    const { storage } = ctx
    const setAlarm = storage.setAlarm.bind(storage)
    storage.setAlarm = (at) => setAlarm((faultsOf(tenant).hurried ? Math.min(at, Date.now() + 50) : at) - clockAhead)
    this.faults = faultsOf(tenant)
  }

  async alarm() {
    if (this.faults.noAlarms) return
    await super.alarm().catch((error) => {
      this.faults.alarmThrew = true
      throw error
    })
  }

  snapshot() {
    const all = (query) => this.ctx.storage.sql.exec(query).toArray()
    const tables = all("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_[c_]*'")
    const rows = tables.map(({ name }) => [name, all(`SELECT * FROM ${name}`)])
    return JSON.stringify(rows, writeBlob)
  }

  /** As point-in-time recovery does, which the local runtime lacks. */
  async rewind(snapshot) {
    const { storage } = this.ctx
    for (const [table, rows] of JSON.parse(snapshot, readBlob)) {
      storage.sql.exec(`DELETE FROM ${table}`)
      for (const values of rows.map(Object.values))
        storage.sql.exec(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`, ...values)
    }
    await this.evict()
  }

  async evict() {
    await this.ctx.storage.sync()
    this.ctx.abort()
  }
}

/** Work that outlives a reply, such as sealing, still counts as its request's. */
async function settle(faults) {
  for (let quiet = 0; quiet < 2; quiet = faults.busy > 0 ? 0 : quiet + 1) await scheduler.wait(1)
}

const controls = {
  set(faults, settings) {
    Object.assign(faults, { calls: [], fired: [] }, settings)
  },
  clock(_, { ahead }) {
    clockAhead = ahead
  },
  async read(faults) {
    await settle(faults)
    const { calls, fired, alarmThrew = false } = faults
    return { calls, fired, alarmThrew }
  },
  snapshot: (_, { name }, env) => env.STREAMS.getByName(name).snapshot(),
  // Aborting fails the call that asked for it.
  rewind: (_, { name, snapshot }, env) => env.STREAMS.getByName(name).rewind(snapshot).catch(String),
  evict: (_, { name }, env) => env.STREAMS.getByName(name).evict().catch(String),
  async files(_, { prefix }, { ARCHIVE }) {
    const { objects } = await ARCHIVE.list({ prefix })
    const read = async ({ key }) => [key, await (await ARCHIVE.get(key)).text()]
    return Object.fromEntries(await Promise.all(objects.map(read)))
  },
}

function envOf(tenant, env) {
  const faults = faultsOf(tenant)
  faults.env ??= faultyEnv(tenant, env)
  return faults.env
}

export default {
  async fetch(request, env, ctx) {
    const tenant = request.headers.get('x-tenant') ?? ''
    const [, control] = new URL(request.url).pathname.split('/faults/')
    if (!control) return worker.fetch(request, envOf(tenant, env), ctx)
    return Response.json((await controls[control](faultsOf(tenant), await request.json(), env)) ?? null)
  },
  scheduled: (controller, env, ctx) => worker.scheduled(controller, envOf('cron', env), ctx),
}
