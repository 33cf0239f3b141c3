import { lstatSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'

/** Writes a file so that a reader, or a crash, finds the old content or the new and never a part. */
export function writeWhole(path: string, content: string | Uint8Array, mode = 0o644): void {
  const draft = `${path}.${process.pid}.tmp`
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(draft, content, { mode })
  renameSync(draft, path)
}

/** Creates all of these files, or if any exists none of them. */
export function writeNew(files: Readonly<Record<string, string>>): void {
  const taken = Object.keys(files).find((path) => lstatSync(path, { throwIfNoEntry: false }))
  if (taken) throw new Error(`${taken} already exists, so nothing was written.`)
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content, { flag: 'wx' })
  }
}
