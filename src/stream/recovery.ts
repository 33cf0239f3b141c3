import type { Receipt } from '../api/receipts'
import type { LogRecovery, Recovery } from '../api/recovery'
import { hashOf } from '../base/hash'
import { Problem } from '../base/problem'
import type { Caller } from '../engine/directory'
import { type Lost, lostFrom, reserves } from '../engine/recovery/lost'
import type { Payload } from '../engine/transaction'
import { fromLines, type StoredPayload } from '../log/archive'
import { receiptsOf } from '../log/journal'
import { readVerified } from '../log/reader'
import { TrustedKeys } from '../receipts/keys'
import type { Host } from './host'
import { unwrap } from './protocol'
import { LONGEST_SEGMENT } from './sql-journal'

/** Two or three calls to R2 each. */
const SEGMENTS_PER_CALL = 100

/** Transactions that halt runs. */
const HALTS_PER_CALL = 10

type Progress = Pick<LogRecovery, 'lost' | 'charged' | 'unaccounted'> & { readonly receipt?: string }

const NONE: Progress = { lost: 0, charged: 0, unaccounted: 0 }

const progressOf = ({ meta }: Host): Progress => meta.get('recovery') ?? NONE

/** Brings a restored object up to the end of its log in R2, which it then continues. Safe to interrupt and repeat. */
export const recover = (host: Host, caller: Caller, request: Recovery): Promise<LogRecovery> =>
  host.sealer.inTurn(async () => {
    if (!host.sealer.diverged) throw new Problem('wrong-status', 'This log agrees with R2, and needs no recovery.')
    const caughtUp = await catchUp(host)
    const progress = progressOf(host)
    if (!caughtUp) return { status: 'reading', ...progress, receipt: null }
    if (!progress.receipt && progress.unaccounted !== (request.accept_unaccounted ?? 0))
      return { status: 'unaccounted', ...progress, receipt: null }
    const receipt = progress.receipt ?? (await recordRecovery(host, caller, request))
    return { status: (await haltRuns(host, caller)) ? 'recovered' : 'reading', ...progress, receipt }
  })

/** Applies the segments that the object has lost. True once R2 has no more. */
async function catchUp(host: Host): Promise<boolean> {
  const { archive, journal, meta, pipeline, port, retention, sealer } = host
  const keys = new TrustedKeys(await port.publicKeys())
  for (let read = 0; read < SEGMENTS_PER_CALL; read++) {
    const first = journal.sealed.size
    const receipts = await readVerified(archive, journal.sealed, keys)
    if (!receipts) return true
    refuseFork(host, receipts)
    const payloads = await payloadsOf(host, first, receipts.length)
    const unknown = receipts.filter(({ seq }) => seq >= journal.head.size)
    const { lost, progress } = tallyLost(unknown, payloads, progressOf(host))
    await pipeline.submit([{ caller: null, command: { type: 'absorb', lost } }], {
      alongside({ replies }) {
        unwrap(replies[0])
        sealer.confirm({ first, receipts, deadlines: payloads.map(({ until }) => until) })
        retention.orderErasures(unknown)
        meta.set('recovery', progress)
      },
    })
  }
  return false
}

/** A segment's payloads are written after its receipts, so the journal may hold the only copy of some. */
async function payloadsOf({ archive, journal }: Host, first: number, count: number): Promise<StoredPayload[]> {
  const stored = await archive.payloads(first)
  if (stored.length > 0) return stored
  const rows = journal.read(first, LONGEST_SEGMENT).rows.filter(({ seq }) => seq < first + count)
  const lines = rows.map(({ payloads }) => payloads).join('')
  if (lines) await archive.storePayloads(first, lines)
  return fromLines(lines)
}

/** Hashes chain, so the last position that both hold stands for all those before it. */
function refuseFork({ journal }: Host, receipts: readonly Receipt[]): void {
  const shared = receipts.findLast(({ seq }) => seq < journal.head.size)
  if (!shared || receiptsOf(journal.read(shared.seq, 1).rows).some(({ hash }) => hash === shared.hash)) return
  throw new Problem(
    'log-forked',
    `This object and R2 hold different receipts at ${shared.seq}. Restore the object to an earlier time first.`,
  )
}

async function recordRecovery(host: Host, caller: Caller, request: Recovery): Promise<string> {
  const { replies } = await host.pipeline.submit([{ caller, command: { type: 'recover', ...request } }], {
    alongside: ({ replies }) => host.meta.set('recovery', { ...progressOf(host), ...unwrap<object>(replies[0]) }),
  })
  return unwrap<{ receipt: string }>(replies[0]).receipt
}

/** True once none is left, and then the log is whole again. */
async function haltRuns(host: Host, caller: Caller): Promise<boolean> {
  for (let halts = 0; halts < HALTS_PER_CALL; halts++) {
    const { replies } = await host.pipeline.submit([{ caller, command: { type: 'haltRecovered' } }])
    if (unwrap<boolean>(replies[0])) continue
    host.meta.set('recovery', NONE)
    host.sealer.diverged = false
    host.wakeSoon()
    return true
  }
  return false
}

/** Payloads can be rewritten, so one counts only if it is the one that its receipt signed. */
function tallyLost(
  receipts: readonly Receipt[],
  payloads: readonly StoredPayload[],
  before: Progress,
): { lost: Lost[]; progress: Progress } {
  const bySeq = new Map<number, Payload>(payloads.map(({ seq, value }) => [seq, value]))
  const progress = { ...before, lost: before.lost + receipts.length }
  const lost = receipts.map((receipt) => {
    const stored = bySeq.get(receipt.seq)
    const payload = stored && hashOf(stored) === receipt.payload_hash ? stored : undefined
    if (reserves(receipt)) progress[payload ? 'charged' : 'unaccounted']++
    return lostFrom(receipt, payload)
  })
  return { lost, progress }
}
