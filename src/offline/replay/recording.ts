import type { ProofFile, Receipt } from '../../api/receipts'
import type { Call } from '../../engine/commands'
import type { Consulted, Payload } from '../../engine/transaction'
import { Policy } from '../../policy/compile'
import type { PolicyDocument } from '../../policy/format'
import { attachmentFault } from '../../receipts/proof'
import { ownChain } from '../../receipts/verify'

/** One call as the guard decided it: what was asked, what it read, and the receipts that it wrote in the run. */
export interface RecordedCall extends Pick<Call, 'caller' | 'command'> {
  readonly revision: number
  readonly run: string
  readonly policy: Policy
  readonly receipts: [Receipt, ...Receipt[]]
  /** How many steps the run had before it. */
  readonly steps: number
  consulted: Consulted
  /** The salt of the step that it made, if it made one. */
  salt?: string | undefined
}

/** Where two receipts of one call read the same thing, the first saw it as it stood before the call. */
const earlierFirst = (earlier: Consulted, later: Consulted = {}): Consulted => ({
  ...later,
  ...earlier,
  principals: { ...later.principals, ...earlier.principals },
  grants: { ...later.grants, ...earlier.grants },
  ledger: { ...later.ledger, ...earlier.ledger },
})

/** The calls of a run, in order. `policies` keeps compiled policies by hash, for runs to share. */
export function recordedCalls(proof: ProofFile, policies = new Map<string, Policy>()): RecordedCall[] {
  const { run, policy: hash } = proof.receipts[0] ?? {}
  if (!run || !hash || !proof.payloads || !proof.policy) {
    throw new Error(`The proof of ${run ?? 'this run'} lacks payloads or a policy. Export it with --payloads.`)
  }
  const fault = attachmentFault(proof)
  if (fault) throw new Error(`The proof of ${run} is damaged. ${fault.message}`)
  const policy = policies.get(hash) ?? withoutRates(new Policy(proof.policy as PolicyDocument, hash))
  policies.set(hash, policy)

  const payloads = proof.payloads as unknown as Payload[]
  const calls: RecordedCall[] = []
  // What followed the run's end changed no verdict in it.
  const receipts = ownChain(proof.receipts)
  const last = receipts.at(-1)
  const recovered = last?.status === 'halted' && last.rules?.includes('recovered')
  let steps = 0
  for (const [index, receipt] of receipts.entries()) {
    const { call, consulted, step_salt } = payloads[index] as Payload
    // A recovery halts runs from outside, many in one call, and what it lost cannot be replayed.
    if (recovered && (call ? call.command.type === 'haltRecovered' : receipt.prev !== receipt.run_prev)) break
    if (call) calls.push({ ...call, run, policy, steps, receipts: [receipt], consulted: {} })
    const current = calls.at(-1)
    if (!current) throw new Error(`The proof of ${run} does not start at the run's opening.`)
    if (!call) current.receipts.push(receipt)
    current.consulted = earlierFirst(current.consulted, consulted)
    current.salt ??= step_salt
    if (step_salt !== undefined) steps++
  }
  return calls.filter(({ receipts }) => receipts[0].type !== 'rate.exceeded')
}

/** A rate also counts calls that leave no receipt, so it cannot be replayed. It delays a verdict, and gives none. */
export function withoutRates({ document, hash }: Policy): Policy {
  const rate = { max: Number.MAX_SAFE_INTEGER, window: '1s' }
  const streams = Object.entries(document.streams).map(([name, stream]) => [name, { ...stream, rate }])
  return new Policy({ ...document, streams: Object.fromEntries(streams) }, hash)
}
