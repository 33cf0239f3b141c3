import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { randomHex } from '../../base/hash'
import type { PolicyDocument } from '../../policy/format'
import { Interlock } from '../../sdk/interlock'
import { readState, writeState } from '../dev/state'
import { validPolicy } from '../policy-file'
import { writeWhole } from '../write-file'
import type { Keys } from './guard'
import { hookFolder } from './memory'

const PRINCIPALS = { harness: 'service', coder: 'agent', owner: 'human' } as const

interface Tenant {
  readonly id: string
  readonly keys: Record<'admin' | keyof typeof PRINCIPALS, string>
}

export interface LocalSetup {
  readonly url: string
  /** The file that holds the hook's keys. */
  readonly file: string
  readonly owner: string
}

/**
 * Gives a policy file a tenant of its own on the guard that `interlock dev` runs, and activates it there. Nothing if
 * there is no such file, or no guard has used the state folder.
 */
export async function setUpLocally(state: string, policy: string): Promise<LocalSetup | undefined> {
  const owner = await readState<{ port: number }>(state, 'owner')
  const secrets = await readState<{ INTERLOCK_ROOT_TOKEN: string }>(state, 'secrets')
  if (!owner || !secrets || !existsSync(policy)) return undefined
  const url = `http://127.0.0.1:${owner.port}`
  const document = await validPolicy(policy)
  const known = (await readState<Record<string, Tenant>>(state, 'hooks')) ?? {}
  const root = process.env.INTERLOCK_ROOT_TOKEN?.trim() || secrets.INTERLOCK_ROOT_TOKEN
  const tenant = known[policy] ?? (await createTenant(url, root))
  writeState(state, 'hooks', { ...known, [policy]: tenant })
  await activate(new Interlock({ url, key: tenant.keys.admin, retries: 0 }), document)

  const file = join(hookFolder(), `${tenant.id}.json`)
  const keys: Keys = { url, key: tenant.keys.coder, opener_key: tenant.keys.harness }
  mkdirSync(hookFolder(), { recursive: true, mode: 0o700 })
  writeWhole(file, JSON.stringify(keys), 0o600)
  return { url, file, owner: tenant.keys.owner }
}

async function createTenant(url: string, root: string): Promise<Tenant> {
  const body = { id: `coding-${randomHex(4)}` }
  const { id, admin } = await new Interlock({ url, key: root, retries: 0 }).call('POST /v1/tenants', { body })
  const { call } = new Interlock({ url, key: admin.key })
  const keys = { admin: admin.key } as Tenant['keys']
  for (const [name, kind] of Object.entries(PRINCIPALS)) {
    const roles = name === 'owner' ? [name, 'auditor'] : [name]
    Object.assign(keys, { [name]: (await call('POST /v1/principals', { body: { id: name, kind, roles } })).key })
  }
  return { id, keys }
}

async function activate({ call }: Interlock, document: PolicyDocument): Promise<void> {
  const { hash } = await call('POST /v1/policies', { body: document })
  await call('POST /v1/policies/{hash}/activate', { params: { hash }, body: {} })
}
