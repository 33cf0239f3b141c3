import type { UnsignedReceipt } from '../../api/receipts'
import { canonical } from '../../base/hash'
import { REVISION } from '../../engine/transaction'
import { type Fault, faultAt } from '../../receipts/fault'
import type { RecordedCall } from './recording'
import type { Replayed } from './rerun'

/** What a receipt says was decided, as against where it stands in the chain. */
const DECIDED = [
  'type',
  'step',
  'action',
  'contract',
  'verdict',
  'status',
  'rules',
  'would',
  'strength',
  'args_hash',
  'resource_hash',
  'result_hash',
  'grant',
  'approved_by',
  'confirmed_by',
  'tainted',
  'audience',
  'verified',
  'evidence',
] as const

/** Checks that a run, decided again under its own policy, comes out as its receipts say. */
export class Fidelity {
  fault: Fault | undefined
  /** The recorded receipt that each replayed one stands for. */
  readonly #hashes = new Map<string, string>()

  observe({ receipts, revision }: RecordedCall, { entries, reply }: Replayed): void {
    for (const [index, recorded] of receipts.entries()) {
      const replayed = entries[index]?.receipt
      const instead = 'problem' in reply ? `its call is refused (${reply.problem.code})` : 'it is not written'
      const extra = index === receipts.length - 1 ? entries[index + 1]?.receipt.type : undefined
      const difference = replayed ? (this.#difference(recorded, replayed) ?? (extra && `${extra} follows it`)) : instead
      if (difference) {
        const advice =
          revision === REVISION
            ? ''
            : `. It was decided by revision ${revision} of the rules and this is ${REVISION}, so check it with the release that wrote it`
        const cause = `does not follow from the payloads and the policy: decided again, ${difference}${advice}`
        this.fault ??= faultAt(recorded.run_seq ?? 0, recorded, { code: 'not-reproduced', cause })
      }
    }
  }

  #difference(recorded: UnsignedReceipt, replayed: UnsignedReceipt): string | undefined {
    this.#hashes.set(replayed.hash, recorded.hash)
    const evidence = replayed.evidence?.map(({ rule, receipts }) => ({
      rule,
      receipts: receipts.map((hash) => this.#hashes.get(hash)),
    }))
    const again = { ...replayed, evidence }
    const field = DECIDED.find((name) => canonical(recorded[name]) !== canonical(again[name]))
    return field && `its ${field} is ${canonical(again[field])}, not ${canonical(recorded[field])}`
  }
}
