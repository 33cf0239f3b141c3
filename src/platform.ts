import { SECOND } from './base/duration'
import { LIMITS } from './base/limits'
import { Problem } from './base/problem'
import { Signer } from './receipts/sign'

export interface Env {
  readonly DIRECTORY: D1Database
  readonly ARCHIVE: R2Bucket
  readonly STREAMS: DurableObjectNamespace
  readonly INBOXES: DurableObjectNamespace
  readonly INTERLOCK_ROOT_TOKEN?: string
  readonly INTERLOCK_SIGNING_KEY?: string
  readonly INTERLOCK_ENCRYPTION_KEY?: string
  readonly INTERLOCK_PREVIOUS_ENCRYPTION_KEY?: string
  readonly INTERLOCK_ALERT_URL?: string
  readonly INTERLOCK_ALLOW_LOOPBACK?: string
  readonly INTERLOCK_IGNORE_JURISDICTIONS?: string
  readonly INTERLOCK_MAX_UNSEALED_BYTES?: string
  readonly INTERLOCK_SEAL_SECONDS?: string
}

/** The bindings and the operator's settings, checked. */
export interface Platform {
  readonly db: D1Database
  readonly bucket: R2Bucket
  readonly streams: DurableObjectNamespace
  readonly inboxes: DurableObjectNamespace
  readonly signer: Signer
  readonly rootToken: string
  readonly encryptionKey: Buffer
  /** Set only during a rotation, and only ever used to decrypt. */
  readonly previousEncryptionKey: Buffer | undefined
  /** From D1, so that no object holds both the hashes of tags and their key, and no rotation loses them. */
  readonly tagKey: string
  readonly alertUrl: string | undefined
  /** What outbound calls may reach. */
  readonly network: { readonly allowLoopback: boolean }
  /** For the local runtime, which has none and throws when asked for one. */
  readonly ignoresJurisdictions: boolean
  readonly maxUnsealedBytes: number
  /** How long receipts gather before they go to R2, where each object costs as much as several rows. */
  readonly sealDelay: number
}

/** Throws if a secret is missing or malformed. */
export function configure(env: Env): Omit<Platform, 'tagKey'> {
  const { INTERLOCK_ROOT_TOKEN = '', INTERLOCK_SIGNING_KEY = '', INTERLOCK_ENCRYPTION_KEY = '' } = env
  const previous = env.INTERLOCK_PREVIOUS_ENCRYPTION_KEY
  const unusable = [
    ...(INTERLOCK_ROOT_TOKEN ? [] : ['INTERLOCK_ROOT_TOKEN']),
    ...Object.entries({
      INTERLOCK_SIGNING_KEY,
      INTERLOCK_ENCRYPTION_KEY,
      ...(previous && { INTERLOCK_PREVIOUS_ENCRYPTION_KEY: previous }),
    })
      .filter(([, value]) => !/^[\w-]{43}$/.test(value))
      .map(([name]) => name),
  ]
  if (unusable.length > 0) {
    throw new Problem(
      'not-configured',
      `Set these secrets, each to 32 random bytes in base64url: ${unusable.join(', ')}.`,
      { missing: unusable },
    )
  }
  return {
    db: env.DIRECTORY,
    bucket: env.ARCHIVE,
    streams: env.STREAMS,
    inboxes: env.INBOXES,
    signer: new Signer(INTERLOCK_SIGNING_KEY),
    rootToken: INTERLOCK_ROOT_TOKEN,
    encryptionKey: Buffer.from(INTERLOCK_ENCRYPTION_KEY, 'base64url'),
    previousEncryptionKey: previous ? Buffer.from(previous, 'base64url') : undefined,
    alertUrl: env.INTERLOCK_ALERT_URL,
    network: { allowLoopback: env.INTERLOCK_ALLOW_LOOPBACK === 'true' },
    ignoresJurisdictions: env.INTERLOCK_IGNORE_JURISDICTIONS === 'true',
    maxUnsealedBytes: Number(env.INTERLOCK_MAX_UNSEALED_BYTES) || LIMITS.unsealedBytes,
    sealDelay: (Number(env.INTERLOCK_SEAL_SECONDS) || LIMITS.sealSeconds) * SECOND,
  }
}
