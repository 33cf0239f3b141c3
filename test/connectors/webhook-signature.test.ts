import { createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { hasWebhookSignature, signWebhook } from '../../src/connectors/webhook-signature'

const content = { id: 'm1', timestamp: '1700000000', body: '{"to":"Zoë"}' }
const hmac = (key) => `v1,${createHmac('sha256', key).update('m1.1700000000.{"to":"Zoë"}').digest('base64')}`

test('a whsec_ secret is base64 key bytes, and any other is UTF-8', async () => {
  const key = Buffer.from([0, 255, 128, 7, 200, 9])
  expect(await signWebhook(content, `whsec_${key.toString('base64')}`)).toBe(hmac(key))
  expect(await signWebhook(content, 'clé')).toBe(hmac('clé'))
})

test('one right signature among several is enough', async () => {
  expect(await hasWebhookSignature(content, 'new', `v2,x ${hmac('old')} ${hmac('new')}`)).toBe(true)
  for (const header of ['', 'v1,!', hmac('old')]) expect(await hasWebhookSignature(content, 'new', header)).toBe(false)
})

test.each(['id', 'timestamp', 'body'])('the signature covers the %s', async (part) => {
  expect(await hasWebhookSignature({ ...content, [part]: '1' }, 'key', hmac('key'))).toBe(false)
})
