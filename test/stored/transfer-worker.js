// Stands in for the Worker on its own bindings. GET gives all that is stored as JSON, and POST stores that again.
import { DurableObject } from 'cloudflare:workers'

const SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT GLOB '_*'"

const toJson = (value) => (value instanceof ArrayBuffer ? { blob: Buffer.from(value).toString('base64') } : value)
const fromJson = (value) => (value?.blob ? Buffer.from(value.blob, 'base64') : value)

/** A database as the statements that rebuild it, each followed by its parameters. */
async function statementsOf(query) {
  const statements = []
  for (const { type, name, sql } of await query(SCHEMA)) {
    const rows =
      type === 'table' ? (await query(`SELECT * FROM ${name}`)).map((row) => Object.values(row).map(toJson)) : []
    statements.push([sql], ...rows.map((row) => [`INSERT INTO ${name} VALUES (${row.map(() => '?')})`, ...row]))
  }
  return statements
}

export class StreamObject extends DurableObject {
  save() {
    return statementsOf((sql) => this.ctx.storage.sql.exec(sql).toArray())
  }

  load(statements) {
    for (const statement of statements) this.ctx.storage.sql.exec(...statement.map(fromJson))
  }

  alarm() {}
}

export class InboxObject extends DurableObject {}

async function save({ DIRECTORY, ARCHIVE, STREAMS }, names) {
  const stored = {
    d1: await statementsOf(async (sql) => (await DIRECTORY.prepare(sql).all()).results),
    objects: {},
    r2: {},
  }
  for (const name of names) stored.objects[name] = await STREAMS.getByName(name).save()
  for (const { key } of (await ARCHIVE.list()).objects) {
    const object = await ARCHIVE.get(key)
    stored.r2[key] = { text: await object.text(), customMetadata: object.customMetadata }
  }
  return stored
}

async function load({ DIRECTORY, ARCHIVE, STREAMS }, { d1, objects, r2 }) {
  await DIRECTORY.batch(d1.map(([sql, ...values]) => DIRECTORY.prepare(sql).bind(...values)))
  for (const [name, statements] of Object.entries(objects)) await STREAMS.getByName(name).load(statements)
  for (const [key, { text, customMetadata }] of Object.entries(r2)) await ARCHIVE.put(key, text, { customMetadata })
  return null
}

export default {
  async fetch(request, env) {
    if (request.method === 'POST') return Response.json(await load(env, await request.json()))
    return Response.json(await save(env, new URL(request.url).searchParams.getAll('object')))
  },
}
