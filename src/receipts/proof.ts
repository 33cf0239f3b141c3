import { z } from 'zod'
import type { PayloadView } from '../api/audit'
import { jsonObject, type Page } from '../api/common'
import { hashOf } from '../base/hash'
import { isObject, type JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import { type Fault, faultAt } from './fault'
import { type Receipt, receiptFormat } from './format'
import type { TrustedKeys } from './keys'
import { type RunOptions, verifyRun } from './verify'

/** One run as a file. It holds no key, and no field that a signature does not vouch for. */
export const proofFileFormat = z
  .strictObject({
    v: z.literal(1),
    type: z.literal('proof'),
    receipts: z.array(receiptFormat),
    payloads: z.array(jsonObject).optional().describe('One for each receipt, in the same order.'),
    policy: jsonObject.optional().describe('The policy that the run was opened under.'),
  })
  .meta({ id: 'Proof' })

export type ProofFile = z.infer<typeof proofFileFormat>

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
  const proof = { v: 1, type: 'proof', receipts } as const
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
  verifyRun(proof.receipts, keys, options) ?? attachmentFault(proof)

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
  const at = receipts.length - 1
  const fault = (message: string): Fault => ({ code: 'not-completed', at, message })
  const { type, status, verified, evidence = [] } = receipts[at] ?? {}
  if (type !== 'run.ended') return fault('The run has not ended.')
  if (status !== 'completed')
    return fault(`The run did not complete: it ${status === 'halted' ? 'was halted' : status}.`)
  const cited = evidence.flatMap((requirement) => requirement.receipts)
  if (!verified || cited.length === 0) return fault('The run completed unverified: no requirement rested on evidence.')
  const own = new Set(receipts.map(({ hash }) => hash))
  const stray = cited.find((hash) => !own.has(hash))
  return stray === undefined ? undefined : fault(`The evidence cites ${stray}, which is not a receipt of this run.`)
}
