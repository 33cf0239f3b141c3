import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { randomHex } from '../../src/base/hash'
import type { Client, Guard } from '../support/guard'

export const keyIdOf = async (client: Client) => (await client.get('/v1/me')).key_id

/** Whether each can still sign in. */
export async function works(...clients: Client[]) {
  const answers = []
  for (const client of clients) answers.push((await client.try('GET', '/v1/me')).status === 200)
  return answers
}

/** An issuer with pinned keys, not yet trusted. */
export async function newIssuer(guard: Guard, subjects: Record<string, string>) {
  const { publicKey, privateKey } = await generateKeyPair('ES256')
  const [issuer, audience] = ['https://login.example.com', randomHex(8)]
  const token = (sub: string) =>
    new SignJWT({ iss: issuer, aud: audience, sub }).setExpirationTime('10m').setProtectedHeader({ alg: 'ES256' })
  return {
    settings: { issuer, audience, algorithms: ['ES256'], jwks: { keys: [await exportJWK(publicKey)] }, subjects },
    signIn: async (sub: string) => guard.client(await token(sub).sign(privateKey)),
  }
}
