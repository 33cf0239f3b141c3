import type { PublicKey, Receipt } from '../../src/api/receipts'
import { fromLines } from '../../src/log/archive'
import { TrustedKeys } from '../../src/receipts/keys'
import { verifyLog, verifyRun } from '../../src/receipts/verify'

/** The text of each object under `receipts/`, by its key. */
export type Segments = Readonly<Record<string, string>>

export interface VerifiedArchive {
  /** By `TENANT/LOG`. */
  readonly logs: ReadonlyMap<string, Receipt[]>
  readonly problems: string[]
}

export function groupBy<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => string | null | undefined,
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (key && !groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

/** Verifies every log, and every run in it, from R2's objects and the public keys alone. */
export function verifyArchive(segments: Segments, publicKeys: readonly PublicKey[]): VerifiedArchive {
  const keys = new TrustedKeys(publicKeys)
  const logs = new Map<string, Receipt[]>()
  const problems: string[] = []
  for (const [log, names] of groupBy(Object.keys(segments).sort(), (key) => key.split('/').slice(1, -1).join('/'))) {
    const receipts = names.flatMap((name) => fromLines<Receipt>(segments[name] ?? ''))
    logs.set(log, receipts)
    const runs = [...groupBy(receipts, ({ run }) => run).values()]
    const faults = [verifyLog(receipts, keys), ...runs.map((run) => verifyRun(run, keys, { partial: true }))]
    problems.push(...faults.flatMap((fault) => (fault ? [`${log}: ${fault.message}`] : [])))
  }
  return { logs, problems }
}
