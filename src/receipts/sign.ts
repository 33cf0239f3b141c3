import { createHash, createPrivateKey, createPublicKey, type KeyObject, sign } from 'node:crypto'
import type { PublicKey } from '../api/receipts'
import { canonical } from '../base/hash'

/** What precedes an Ed25519 seed in PKCS #8. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex')

/** Signs synchronously, so that no other call runs between a decision and the storing of its receipt. */
export class Signer {
  readonly publicKey: PublicKey
  readonly #key: KeyObject

  /** `seed` is 32 random bytes in base64url. */
  constructor(seed: string) {
    const key = Buffer.concat([PKCS8_PREFIX, Buffer.from(seed, 'base64url')])
    this.#key = createPrivateKey({ key, format: 'der', type: 'pkcs8' })
    const { x = '' } = createPublicKey(this.#key).export({ format: 'jwk' })
    const jwk = { kty: 'OKP', crv: 'Ed25519', x } as const
    // The key's RFC 7638 thumbprint.
    this.publicKey = { ...jwk, kid: createHash('sha256').update(canonical(jwk)).digest('base64url') }
  }

  get kid(): string {
    return this.publicKey.kid
  }

  sign<Hashed extends { hash: string }>(hashed: Hashed): Hashed & { sig: string } {
    return { ...hashed, sig: sign(null, Buffer.from(hashed.hash), this.#key).toString('base64url') }
  }
}
