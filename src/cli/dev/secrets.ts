import { randomBytes } from 'node:crypto'

export const SECRET_NAMES = ['INTERLOCK_ROOT_TOKEN', 'INTERLOCK_SIGNING_KEY', 'INTERLOCK_ENCRYPTION_KEY'] as const

export type Secrets = Record<(typeof SECRET_NAMES)[number], string>

export const newSecrets = (): Secrets =>
  Object.fromEntries(SECRET_NAMES.map((name) => [name, randomBytes(32).toString('base64url')])) as Secrets
