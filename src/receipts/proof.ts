import type { PayloadView } from '../api/audit'
import type { Page } from '../api/common'
import type { ProofFile, Receipt } from '../api/receipts'
import { hashOf } from '../base/hash'
import { isObject, type JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import { type Fault, faultAt } from './fault'
import type { TrustedKeys } from './keys'
import { afterEnd, ownChain, type RunOptions, verifyRun } from './verify'

/** Where a run is read from: the routes of the same names, called from inside the guard or over HTTP. */
export interface ProofSource {
  receipts(cursor: string | undefined): Promise<Page<Receipt>>
  payloads(cursor: string | undefined): Promise<Page<PayloadView>>
  policy(hash: string): Promise<JsonObject>
}

export interface ProofOptions {
  /** Includes the payloads and the policy. */
  readonly payloads: boolean
  readonly maxBytes?: number
}

const versionOf = (receipts: readonly Receipt[]): ProofFile['v'] => (afterEnd(receipts).length > 0 ? 2 : 1)

export async function buildProof(
  source: ProofSource,
  { payloads, maxBytes = Infinity }: ProofOptions,
): Promise<ProofFile> {
  let bytes = 0
  async function readAll<Item>(read: (cursor: string | undefined) => Promise<Page<Item>>): Promise<Item[]> {
    const items: Item[] = []
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await read(cursor)
      bytes += JSON.stringify(page.items).length
      if (bytes > maxBytes) {
        throw new Problem('too-large', `A proof in one reply has a limit of ${maxBytes} bytes. Use interlock export.`)
      }
      items.push(...page.items)
      cursor = page.cursor
    }
    return items
  }

  const receipts = await readAll(source.receipts)
  const proof = { v: versionOf(receipts), type: 'proof', receipts } as const
  if (!payloads) return proof
  const retained = new Map((await readAll(source.payloads)).map(({ seq, payload }) => [seq, payload]))
  const own = receipts.map(({ seq }) => retained.get(seq)).filter(isObject)
  if (own.length < receipts.length) {
    throw new Problem('not-retained', "This run's payloads were erased, or never kept. Its receipts can still be had.")
  }
  return { ...proof, payloads: own, policy: await source.policy(receipts[0]?.policy ?? '') }
}

/** A proof as it is saved: JSON with one receipt or payload a line, so that it can be searched and compared. */
export function proofText(proof: ProofFile): string {
  const members = Object.entries(proof).map(([name, value]) => {
    const lines = Array.isArray(value) ? value.map((item) => JSON.stringify(item)) : undefined
    return `"${name}":${lines ? `[\n${lines.join(',\n')}\n]` : JSON.stringify(value)}`
  })
  return `{${members.join(',\n')}}\n`
}

/** Checks the run's chain, then that the payloads and the policy are those which its receipts name. */
export const verifyProof = (proof: ProofFile, keys: TrustedKeys, options?: RunOptions): Fault | undefined =>
  verifyRun(proof.receipts, keys, options) ?? versionFault(proof) ?? attachmentFault(proof)

const versionFault = ({ v, receipts }: ProofFile): Fault | undefined =>
  v === versionOf(receipts)
    ? undefined
    : {
        code: 'edited',
        message: `The proof says version ${v}, but has ${v === 1 ? '' : 'no '}receipts after the run's end.`,
      }

export function attachmentFault({ receipts, payloads, policy }: ProofFile): Fault | undefined {
  if (payloads && payloads.length !== receipts.length) {
    return { code: 'payload', message: `There are ${payloads.length} payloads for ${receipts.length} receipts.` }
  }
  for (const [at, receipt] of receipts.entries()) {
    if (payloads && hashOf(payloads[at]) !== receipt.payload_hash) {
      return faultAt(at, receipt, { code: 'payload', cause: 'does not match its payload: the payload was edited' })
    }
  }
  if (!policy || hashOf(policy) === receipts[0]?.policy) return undefined
  return { code: 'policy', message: 'The policy in the proof is not the one that the run was opened under.' }
}

/** For a run whose chain has been verified: why it does not show a completion on evidence. */
export function completionFault(receipts: readonly Receipt[]): Fault | undefined {
  const at = ownChain(receipts).length - 1
  const fault = (message: string): Fault => ({ code: 'not-completed', at, message })
  const { type, status, verified, evidence = [] } = receipts[at] ?? {}
  if (type !== 'run.ended') return fault('The run has not ended.')
  if (status !== 'completed')
    return fault(`The run did not complete: it ${status === 'halted' ? 'was halted' : status}.`)
  const cited = evidence.flatMap((requirement) => requirement.receipts)
  if (!verified || cited.length === 0) return fault('The run completed unverified: no requirement rested on evidence.')
  const own = new Set(receipts.map(({ hash }) => hash))
  const stray = cited.find((hash) => !own.has(hash))
  if (stray !== undefined) return fault(`The evidence cites ${stray}, which is not a receipt of this run.`)
  const undone = undoneSteps(afterEnd(receipts))
  const lost = receipts.find(({ hash, step }) => undone.has(step) && cited.includes(hash))
  return (
    lost &&
    fault(`The run completed on ${lost.action} ${lost.step}, which has since been rolled back, or may have been.`)
  )
}

const WITHOUT_EFFECT = ['denied', 'expired', 'cancelled', 'failed']

/** The steps whose rollback has taken effect, or still may. */
function undoneSteps(receipts: readonly Receipt[]): Set<string | undefined> {
  const latest = new Map(receipts.filter(({ undoes }) => undoes).map((receipt) => [receipt.step, receipt]))
  const standing = [...latest.values()].filter(({ status = '' }) => !WITHOUT_EFFECT.includes(status))
  return new Set(standing.map(({ undoes }) => undoes))
}
