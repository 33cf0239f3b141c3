import { createPublicKey, type KeyObject, verify } from 'node:crypto'
import type { PublicKey } from '../api/receipts'
import { hashOf } from '../base/hash'
import type { Flaw } from './fault'

interface Signed {
  readonly kid: string
  readonly hash: string
  readonly sig: string
}

/** The public keys that a reader has chosen to trust. Nothing in the files under check ever adds to them. */
export class TrustedKeys {
  readonly #keys: ReadonlyMap<string, KeyObject>

  constructor(keys: readonly PublicKey[]) {
    this.#keys = new Map(
      keys.map(({ kid, kty, crv, x }) => [kid, createPublicKey({ key: { kty, crv, x }, format: 'jwk' })]),
    )
  }

  /** What is wrong with a receipt or a checkpoint taken by itself. Fields unknown to this release are hashed too. */
  flawIn({ hash, sig, ...body }: Signed): Flaw | undefined {
    if (hashOf(body) !== hash) return { code: 'edited', cause: 'does not match its hash: it was edited' }
    const key = this.#keys.get(body.kid)
    if (!key) return { code: 'unknown-key', cause: `is signed by the key ${body.kid}, which is not a trusted one` }
    const signature = Buffer.from(sig, 'base64url')
    // Decoders skip stray characters and spare bits, so many texts would pass for one signature.
    const genuine = signature.toString('base64url') === sig && verify(null, Buffer.from(hash), key, signature)
    return genuine ? undefined : { code: 'bad-signature', cause: `was not signed by the key ${body.kid}` }
  }
}
