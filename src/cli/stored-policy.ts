import type { PolicyDocument } from '../policy/format'
import type { Interlock } from '../sdk/interlock'

export const isHash = (name: string): boolean => name.startsWith('sha256:')

export async function storedDocument(guard: Interlock, hash: string): Promise<PolicyDocument> {
  const { document } = await guard.call('GET /v1/policies/{hash}', { params: { hash } })
  return document as unknown as PolicyDocument
}

export async function activeDocument(guard: Interlock): Promise<PolicyDocument | undefined> {
  const { policy } = await guard.call('GET /v1/tenant')
  return policy === null ? undefined : storedDocument(guard, policy)
}
