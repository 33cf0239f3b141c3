import { readdir, stat } from 'node:fs/promises'
import { join, sep } from 'node:path'
import type { Checkpoint, Receipt } from '../../api/receipts'
import { isObject } from '../../base/json'
import type { Fault } from '../../receipts/fault'
import type { Head } from '../../receipts/format'
import type { TrustedKeys } from '../../receipts/keys'
import { asCheckpoint, asReceipt, parseUnambiguous } from '../../receipts/read'
import { LogVerifier, logId } from '../../receipts/verify'
import { progress } from '../progress'
import { type Line, reading, readLines } from './files'

/** A file of JSON Lines: an R2 segment, or an exported log, which starts with a checkpoint. */
export interface Segment {
  readonly path: string
  readonly first: Receipt | Checkpoint
}

const isCheckpoint = (signed: Receipt | Checkpoint): signed is Checkpoint => signed.type === 'checkpoint'

/** `payloads/TENANT/LOG/SEQ.jsonl`. A tenant may be called `payloads` too. */
const isPayloads = (name: string): boolean => name.split(sep).at(-4) === 'payloads'

/** A folder stands for the segments in it. A copy of the bucket also holds payloads, which are not receipts. */
export async function filesIn(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [path]
  const names = await readdir(path, { recursive: true })
  const segments = names.filter((name) => name.endsWith('.jsonl') && !isPayloads(name))
  if (segments.length === 0) throw new Error(`The folder ${path} holds no .jsonl files.`)
  return segments.sort().map((name) => join(path, name))
}

/** Nothing if the file is not JSON Lines, and so may be a proof. */
export async function segmentAt(path: string): Promise<Segment | undefined> {
  if (path === '-') return undefined
  for await (const line of readLines(path)) return isRecord(line) ? { path, first: readFirst(line) } : undefined
  return undefined
}

function isRecord({ text }: Line): boolean {
  try {
    const value = JSON.parse(text)
    return isObject(value) && !('receipts' in value)
  } catch {
    return false
  }
}

const readFirst = ({ place, text }: Line): Receipt | Checkpoint =>
  reading(place, () => {
    const value = parseUnambiguous(text)
    return isObject(value) && value.type === 'checkpoint' ? asCheckpoint(value) : asReceipt(value)
  })

export interface CheckedLog {
  /** `TENANT/LOG` */
  readonly log: string
  readonly from: number
  /** As far as it verified. */
  readonly head: Head
  /** The checkpoints that it was checked against. */
  readonly checkpoints: readonly Pick<Checkpoint, 'size' | 'time'>[]
  readonly fault: (Fault & { readonly place?: string }) | undefined
}

export interface LogChecks {
  readonly keys: TrustedKeys
  readonly since: readonly Checkpoint[]
  /** Lets a log start past its first receipt. */
  readonly partial: boolean
}

const startOf = ({ first }: Segment): number => (isCheckpoint(first) ? 0 : first.seq)

/** Checks each log that a segment or a checkpoint names, so that a log which has vanished fails too. */
export async function checkLogs(segments: readonly Segment[], checks: LogChecks): Promise<CheckedLog[]> {
  const ids = new Set([...segments.map(({ first }) => first), ...checks.since].map(logId))
  const checked: CheckedLog[] = []
  for (const id of ids) {
    const own = segments.filter(({ first }) => logId(first) === id).sort((a, b) => startOf(a) - startOf(b))
    checked.push(await checkLog(id, own, checks))
  }
  return checked
}

async function checkLog(log: string, segments: Segment[], { keys, since, partial }: LogChecks): Promise<CheckedLog> {
  const firsts = segments.map(({ first }) => first)
  const checkpoints = [...since.filter((checkpoint) => logId(checkpoint) === log), ...firsts.filter(isCheckpoint)]
  const [start] = firsts
  const from = partial && start && !isCheckpoint(start) ? { size: start.seq, hash: start.prev } : undefined
  const verifier = new LogVerifier(keys, { checkpoints, from })
  const fault = (await feed(verifier, segments)) ?? verifier.finish()
  const heldTo = checkpoints.map(({ size, time }) => ({ size, time }))
  return { log, from: from?.size ?? 0, head: verifier.head, checkpoints: heldTo, fault }
}

async function feed(verifier: LogVerifier, segments: readonly Segment[]): Promise<CheckedLog['fault']> {
  const report = progress('Receipts verified')
  for (const { path, first } of segments) {
    const lines = readLines(path)
    if (isCheckpoint(first)) await lines.next()
    for await (const { place, text } of lines) {
      const fault = verifier.add(reading(place, () => asReceipt(parseUnambiguous(text))))
      if (fault) return fault.at === undefined ? fault : { ...fault, place }
      report(verifier.head.size)
    }
  }
  return undefined
}
