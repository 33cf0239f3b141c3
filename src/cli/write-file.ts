import { lstatSync, mkdirSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'

/** Whether an output option names a file. Left out, or as `-`, it means standard output. */
export const isFilePath = (out: string | undefined): out is string => out !== undefined && out !== '-'

/** The file to replace, and a temporary one beside it. Follows a link, and refuses a folder, pipe or device. */
export function prepareWrite(path: string): { file: string; temporary: string } {
  const found = statSync(path, { throwIfNoEntry: false })
  if (found && !found.isFile()) throw new Error(`${path} is not an ordinary file, so it was not written.`)
  const file = found ? realpathSync(path) : path
  mkdirSync(dirname(file), { recursive: true })
  return { file, temporary: `${file}.${process.pid}.tmp` }
}

/** Writes a file so that a reader, or a crash, finds the old content or the new and never a part. */
export function writeWhole(path: string, content: string | Uint8Array, mode = 0o644): void {
  const { file, temporary } = prepareWrite(path)
  writeFileSync(temporary, content, { mode })
  renameSync(temporary, file)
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
