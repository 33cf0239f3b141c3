import { createReadStream, createWriteStream } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { pipeline } from 'node:stream/promises'
import { messageOf } from '../../base/problem'
import { TrustedKeys } from '../../receipts/keys'
import { readKeys } from '../../receipts/read'
import type { Options, Report } from '../command'
import { readText } from '../read-file'
import { printLines } from '../terminal'
import { isFilePath, prepareWrite } from '../write-file'

export const KEYS_OPTION = {
  keys: {
    type: 'string',
    value: 'FILE',
    multiple: true,
    required: true,
    help: "The public keys to trust: your own copy of the guard's /.well-known/jwks.json",
  },
} as const satisfies Options

export const OUT_OPTION = {
  out: { type: 'string', short: 'o', value: 'FILE', help: 'Where to save it. Default: standard output' },
} as const satisfies Options

/** Runs a reader, and puts the place in front of its error. */
export function reading<Value>(place: string, read: () => Value): Value {
  try {
    return read()
  } catch (error) {
    throw new Error(`Cannot read ${place}: ${messageOf(error)}`)
  }
}

export async function readAs<Value>(path: string, read: (text: string) => Value): Promise<Value> {
  const text = await readText(path)
  return reading(path, () => read(text))
}

export async function trustedKeys(paths: readonly string[]): Promise<TrustedKeys> {
  const sets = await Promise.all(paths.map((path) => readAs(path, readKeys)))
  return new TrustedKeys(sets.flat())
}

export interface Line {
  /** `FILE:LINE` */
  readonly place: string
  readonly text: string
}

/** The lines that are not blank, without holding the file: a log can be larger than memory. */
export async function* readLines(path: string): AsyncGenerator<Line> {
  let number = 0
  let rest = ''
  for await (const chunk of decoded(path)) {
    const [first, ...others] = chunk.split('\n')
    const lines = [rest + first, ...others]
    rest = lines.pop() as string
    for (const text of lines) {
      number++
      if (text.trim() !== '') yield { place: `${path}:${number}`, text }
    }
  }
}

async function* decoded(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: false })
  try {
    for await (const bytes of createReadStream(path)) yield decoder.decode(bytes, { stream: true })
    yield `${decoder.decode()}\n`
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`)
  }
}

/** Prints lines, or saves them and reports `summary`. A file appears whole or not at all, for its owner's eyes only. */
export async function deliver(
  lines: Iterable<string> | AsyncIterable<string>,
  out: string | undefined,
  summary: string,
): Promise<Report | undefined> {
  if (!isFilePath(out)) {
    for await (const line of lines) printLines([line])
    return undefined
  }
  async function* ended(): AsyncGenerator<string> {
    for await (const line of lines) yield `${line}\n`
  }
  const { file, temporary } = prepareWrite(out)
  try {
    await pipeline(ended, createWriteStream(temporary, { mode: 0o600 }))
    await rename(temporary, file)
  } finally {
    await rm(temporary, { force: true })
  }
  return { ok: true, json: { file: out }, lines: [`Saved ${summary} to ${out}.`] }
}
