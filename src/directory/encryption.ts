import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import type { Platform } from '../platform'

/** AES-256-GCM. `purpose` is authenticated, so a value copied to another row or tenant does not decrypt there. */
export function encrypt(key: Buffer, purpose: string, text: string): string {
  const nonce = randomBytes(12)
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(purpose))
  const body = Buffer.concat([cipher.update(text, 'utf8'), cipher.final()])
  return `v1.${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64url')}`
}

/** Throws unless `encrypt` made it, with this key and for this purpose. */
export function decrypt(key: Buffer, purpose: string, encrypted: string): string {
  const bytes = Buffer.from(encrypted.slice('v1.'.length), 'base64url')
  const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, 12), { authTagLength: 16 })
  decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(12, 28))
  return Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString('utf8')
}

/** For what is stored, and so may date from before a rotation. */
export function decryptStored(
  { encryptionKey, previousEncryptionKey }: Platform,
  purpose: string,
  encrypted: string,
): string {
  try {
    return decrypt(encryptionKey, purpose, encrypted)
  } catch (error) {
    if (!previousEncryptionKey) throw error
    return decrypt(previousEncryptionKey, purpose, encrypted)
  }
}
