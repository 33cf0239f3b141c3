import type { Receipt } from '../api/receipts'
import type { LogRecovery, Recovery } from '../api/recovery'
import { hashOf } from '../base/hash'
import { Problem } from '../base/problem'
import { publicKeys } from '../directory/signing-keys'
import type { Call } from '../engine/commands'
import type { Reply } from '../engine/decide'
import type { Caller } from '../engine/directory'
import { type Lost, lostFrom, takesHolds } from '../engine/recovery/lost'
import type { Payload } from '../engine/transaction'
import { type Archive, fromLines, type StoredPayload } from '../log/archive'
import { readVerified } from '../log/verified'
import type { Platform } from '../platform'
import { TrustedKeys } from '../receipts/keys'
import type { Host } from './host'
import { unwrap } from './protocol'
import type { Meta } from './schema'
import { SEGMENT_SIZE } from './sealer'

/** Two or three calls to R2 each. */
const SEGMENTS_PER_CALL = 100

/** Transactions that halt runs. */
const HALTS_PER_CALL = 10

type Progress = Pick<LogRecovery, 'lost' | 'charged' | 'unaccounted'> & { readonly receipt?: string }

const NONE: Progress = { lost: 0, charged: 0, unaccounted: 0 }

/** Brings a rewound object up to the end of its log in R2, which it then continues. Safe to interrupt and repeat. */
export class Recoverer {
  constructor(
    private readonly host: Host,
    private readonly meta: Meta,
    private readonly archive: Archive,
    private readonly platform: Platform,
  ) {}

  async answer(caller: Caller, request: Recovery): Promise<Reply<LogRecovery>> {
    try {
      return { value: await this.#recover(caller, request) }
    } catch (error) {
      if (error instanceof Problem) return { problem: error.data }
      throw error
    }
  }

  #recover(caller: Caller, request: Recovery): Promise<LogRecovery> {
    const { sealer } = this.host
    return sealer.inTurn(async () => {
      if (!sealer.diverged) throw new Problem('wrong-status', 'This log agrees with R2, and needs no recovery.')
      if (!(await this.#readOn())) return { status: 'reading', ...this.#progress, receipt: null }
      const progress = this.#progress
      if (!progress.receipt && progress.unaccounted !== (request.accept_unaccounted ?? 0))
        return { status: 'unaccounted', ...progress, receipt: null }
      const receipt = progress.receipt ?? (await this.#receipt(caller, request))
      return { status: (await this.#haltRuns(caller)) ? 'recovered' : 'reading', ...progress, receipt }
    })
  }

  get #progress(): Progress {
    return this.meta.get<Progress>('recovery') ?? NONE
  }

  /** True once R2 has no more. */
  async #readOn(): Promise<boolean> {
    const { directory, journal, sealer } = this.host
    const keys = new TrustedKeys(await publicKeys(this.platform))
    for (let read = 0; read < SEGMENTS_PER_CALL; read++) {
      const receipts = await readVerified(this.archive, journal.sealed, keys)
      if (!receipts) return true
      this.#refuseFork(receipts)
      const payloads = await this.#payloadsOf(receipts)
      const unknown = receipts.filter(({ seq }) => seq >= journal.head.size)
      const { lost, progress } = account(unknown, payloads, this.#progress)
      await directory.use((view) => {
        unwrap(this.host.commit(view, [{ caller: null, command: { type: 'absorb', lost } }]).replies[0])
        // With no await since the commit, these are stored with it or not at all.
        sealer.adopt(receipts, payloads)
        sealer.orderErasures(unknown)
        this.meta.set('recovery', progress)
      })
    }
    return false
  }

  /** A segment's payloads are written after its receipts, so the journal may hold the only copy of some. */
  async #payloadsOf(receipts: readonly Receipt[]): Promise<StoredPayload[]> {
    const { journal } = this.host
    const first = journal.sealed.size
    const stored = await this.archive.payloads(first)
    if (stored.length > 0) return stored
    const rows = journal.rows(first, SEGMENT_SIZE).rows.filter(({ seq }) => seq < first + receipts.length)
    const lines = rows.map(({ payloads }) => payloads).join('')
    if (lines) await this.archive.storePayloads(first, lines)
    return fromLines(lines)
  }

  /** Hashes chain, so the last position that both hold stands for all those before it. */
  #refuseFork(receipts: readonly Receipt[]): void {
    const { journal } = this.host
    const shared = receipts.findLast(({ seq }) => seq < journal.head.size)
    if (!shared) return
    const own = journal.rows(shared.seq, 1).rows.flatMap((row) => fromLines<Receipt>(row.receipts))
    if (own.some(({ hash }) => hash === shared.hash)) return
    throw new Problem(
      'log-forked',
      `This object and R2 hold different receipts at ${shared.seq}. Restore the object to an earlier time first.`,
    )
  }

  #receipt(caller: Caller, request: Recovery): Promise<string> {
    const call: Call = { caller, command: { type: 'recover', ...request } }
    return this.host.directory.use((view) => {
      const { receipt } = unwrap<{ receipt: string }>(this.host.commit(view, [call]).replies[0])
      this.meta.set('recovery', { ...this.#progress, receipt })
      return receipt
    })
  }

  /** True once none is left, and then the log is whole again. */
  async #haltRuns(caller: Caller): Promise<boolean> {
    const { directory, sealer } = this.host
    const call: Call = { caller, command: { type: 'haltRecovered' } }
    for (let halts = 0; halts < HALTS_PER_CALL; halts++) {
      if (await directory.use((view) => unwrap<boolean>(this.host.commit(view, [call]).replies[0]))) continue
      this.meta.set('recovery', NONE)
      sealer.converge()
      this.host.setAlarm()
      return true
    }
    return false
  }
}

/** Payloads can be rewritten, so one counts only if it is the one that its receipt signed. */
function account(
  receipts: readonly Receipt[],
  payloads: readonly StoredPayload[],
  before: Progress,
): { lost: Lost[]; progress: Progress } {
  const bySeq = new Map<number, Payload>(payloads.map(({ seq, value }) => [seq, value]))
  const progress = { ...before, lost: before.lost + receipts.length }
  const lost = receipts.map((receipt) => {
    const stored = bySeq.get(receipt.seq)
    const payload = stored && hashOf(stored) === receipt.payload_hash ? stored : undefined
    if (takesHolds(receipt)) progress[payload ? 'charged' : 'unaccounted']++
    return lostFrom(receipt, payload)
  })
  return { lost, progress }
}
