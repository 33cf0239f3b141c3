import type { ProofFile } from '../api/receipts'
import { checkPolicy } from '../authoring/check'
import { Policy } from '../policy/compile'
import type { PolicyDocument } from '../policy/format'
import type { Fault } from '../receipts/fault'
import { completionFault } from '../receipts/proof'
import { replayRuns } from './replay'

/** What a reader wants of a genuine proof. One key signs for every tenant, so a signature alone says little. */
export interface Expectations {
  readonly tenant?: string | undefined
  readonly stream?: string | undefined
  /** A hash. */
  readonly policy?: string | undefined
  readonly completed?: boolean | undefined
  /** CEL that must have held at completion, as if it had been in `done`. */
  readonly that?: readonly string[] | undefined
}

/** For a proof that has been verified: the first expectation that it does not meet. */
export function unmetExpectation(proof: ProofFile, expected: Expectations): Fault | undefined {
  for (const field of ['tenant', 'stream', 'policy'] as const) {
    const [actual, wanted] = [proof.receipts[0]?.[field], expected[field]]
    if (wanted !== undefined && actual !== wanted) {
      return { code: 'unexpected', message: `The run's ${field} is ${actual}, not ${wanted}.` }
    }
  }
  const { completed, that = [] } = expected
  if (!completed && that.length === 0) return undefined
  return completionFault(proof.receipts) ?? derivationFault(proof, that)
}

export const canRederive = ({ payloads, policy }: ProofFile): boolean => payloads !== undefined && policy !== undefined

/** Decides the whole run again, and with it each requirement, rather than take the last receipt's word. */
function derivationFault(proof: ProofFile, conditions: readonly string[]): Fault | undefined {
  if (!canRederive(proof)) {
    const message = 'The proof has no payloads and policy to check a condition on. Export it with --payloads.'
    return conditions.length > 0 ? { code: 'unexpected', message } : undefined
  }
  const candidate = conditions.length > 0 ? withConditions(proof, conditions) : undefined
  const [{ fault, changes: [change] = [] } = {}] = replayRuns([proof], { candidate })
  if (fault || !change) return fault
  const message = `A condition did not hold at completion. ${change.reasons.map((reason) => reason.message).join(' ')}`
  return { code: 'unexpected', message }
}

function withConditions({ policy, receipts }: ProofFile, conditions: readonly string[]): Policy {
  const document = structuredClone(policy) as PolicyDocument
  const name = receipts[0]?.stream ?? ''
  const stream = document.streams[name]
  if (!stream) throw new Error(`The policy has no stream ${name}.`)
  const { done = [] } = stream
  stream.done = [...done, ...conditions.map((that, index) => ({ id: `proof-condition-${index + 1}`, that }))]

  const { findings } = checkPolicy(JSON.stringify(document), { allowLoopback: true })
  for (const [index, condition] of conditions.entries()) {
    const place = `streams.${name}.done.${done.length + index}.`
    const error = findings.find(({ severity, path }) => severity === 'error' && `${path}.`.startsWith(place))
    if (error) throw new Error(`The condition ${JSON.stringify(condition)} cannot be checked. ${error.message}`)
  }
  return new Policy(document)
}
