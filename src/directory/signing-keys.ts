import type { PublicKey } from '../api/receipts'
import type { Platform } from '../platform'

export async function publishSigningKey({ db, signer }: Platform): Promise<void> {
  const { kid, x } = signer.publicKey
  await db.prepare('INSERT OR IGNORE INTO signing_keys VALUES (?, ?, ?)').bind(kid, x, Date.now()).run()
}

/** Every key that has ever signed here, so that old receipts still verify after a rotation. */
export async function publicKeys(platform: Platform): Promise<PublicKey[]> {
  const { results } = await platform.db
    .prepare('SELECT kid, x FROM signing_keys ORDER BY first_used DESC')
    .all<{ kid: string; x: string }>()
  const stored = results.map(({ kid, x }): PublicKey => ({ kty: 'OKP', crv: 'Ed25519', x, kid }))
  if (stored.some(({ kid }) => kid === platform.signer.kid)) return stored
  // D1 has been restored to before this key's first use.
  await publishSigningKey(platform)
  return [platform.signer.publicKey, ...stored]
}
