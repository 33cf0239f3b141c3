import type { Contract } from '../../policy/contract'
import { approverRefusal, verifierRefusal } from '../access'
import type { RunContext } from '../context'
import { isRevoked, type Principal } from '../directory'
import type { Step } from '../state/model'

// An approval, or a verifier's agreement, stands only while its giver could give it again with the same credential.

/** Notes the credential with which the caller answers. */
export function signed({ tx }: RunContext, step: Step): Step {
  const { id } = tx.caller
  const key = tx.call.caller?.key
  const others = step.credentials?.filter(({ principal }) => principal !== id) ?? []
  return { ...step, credentials: key ? [...others, { principal: id, key, at: tx.now }] : others }
}

function trustedGiver({ tx }: RunContext, { credentials }: Step, id: string): Principal | undefined {
  const giver = tx.principal(id)
  if (giver?.status !== 'active') return undefined
  const used = credentials?.find(({ principal }) => principal === id)
  return used && (isRevoked(giver, used.key) || (giver.unlistedRevocationAt ?? -1) >= used.at) ? undefined : giver
}

export function stillApproves(context: RunContext, contract: Contract, step: Step, id: string): boolean {
  const approver = step.approvals.includes(id) ? trustedGiver(context, step, id) : undefined
  return approver !== undefined && !approverRefusal(context, contract, approver)
}

export function stillAgrees(context: RunContext, contract: Contract, step: Step): boolean {
  const verifier = step.verifier === undefined ? undefined : trustedGiver(context, step, step.verifier)
  return verifier !== undefined && !verifierRefusal(context, contract, step, verifier)
}
