import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { objectsFolder, startRuntime, WORKER_NAME, type WorkerBuild } from '../../src/cli/dev/runtime'
import { eventually } from './eventually'

/** Rows by table name. A blob is decompressed, so that a search of the dump sees inside it. */
export type Tables = Record<string, Record<string, unknown>[]>

const READER = `
  import { DurableObject } from 'cloudflare:workers'
  import { brotliDecompressSync } from 'node:zlib'
  export class StreamObject extends DurableObject {
    tables() {
      const all = (query) => this.ctx.storage.sql.exec(query).toArray()
      const names = all("SELECT name FROM sqlite_master WHERE type = 'table'").map(({ name }) => name)
      const own = names.filter((name) => !/^(_cf_|__miniflare)/i.test(name))
      const tables = Object.fromEntries(own.map((name) => [name, all('SELECT * FROM "' + name + '"')]))
      const pairs = [...this.ctx.storage.kv.list()].map(([key, value]) => ({ key, value }))
      return JSON.stringify(pairs.length ? { ...tables, kv: pairs } : tables, (_, value) =>
        value instanceof ArrayBuffer ? brotliDecompressSync(value).toString() : value)
    }
    alarm() {}
  }
  export class InboxObject extends DurableObject {}
  export default {
    async fetch({ url }, { STREAMS }) {
      return new Response(await STREAMS.get(STREAMS.idFromString(new URL(url).pathname.slice(1))).tables())
    },
  }`

/** Every table of every stream object. It opens a copy of their files, so the guard is neither woken nor changed. */
export async function dumpObjects(build: WorkerBuild, state: string): Promise<Tables[]> {
  const folderIn = (root: string) => join(objectsFolder(root), `${WORKER_NAME}-StreamObject`)
  if (!existsSync(folderIn(state))) return []
  const copy = mkdtempSync(join(tmpdir(), 'interlock-dump-'))
  const ids = readdirSync(folderIn(state)).flatMap((file) => /^[\da-f]{64}(?=\.sqlite$)/.exec(file) ?? [])
  // An object that goes to sleep meanwhile takes its write-ahead log with it.
  await eventually(() => {
    rmSync(folderIn(copy), { recursive: true, force: true })
    const filter = (path) => /StreamObject$|[\da-f]{64}\.sqlite(-wal)?$/.test(path)
    cpSync(folderIn(state), folderIn(copy), { recursive: true, filter })
    return true
  })

  const modules = [{ type: 'ESModule' as const, path: 'reader.js', contents: READER }]
  const reader = await startRuntime({ ...build, modules }, { port: 0, state: copy, variables: {} })
  try {
    const url = await reader.ready
    return await Promise.all(ids.map(async (id) => (await fetch(new URL(id, url))).json() as Promise<Tables>))
  } finally {
    await reader.dispose()
    rmSync(copy, { recursive: true, force: true })
  }
}
