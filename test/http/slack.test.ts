import { createHmac } from 'node:crypto'
import { isValidSlackRequest } from '@slack/bolt'
import { expect, onTestFinished, test } from 'vitest'
import { randomHex } from '../../src/base/hash'
import { signedIn } from '../console/browser'
import { eventually, startRecorder, useGuard } from '../support/guard'
import { at, LARGE, outcome, propose, treasury } from './treasury'

const guard = useGuard()
const SIGNING = '8f742231b10e8888abcd99yyyzzz85a5'

/** A click as Slack sends it. Slack's own library says whether it is well signed. */
function clickOn(button, user: string, { secret = SIGNING, age = 0 } = {}) {
  const { action_id, value } = button
  const payload = {
    type: 'block_actions',
    trigger_id: randomHex(8),
    team: { id: 'T001' },
    user: { id: user },
    container: { type: 'message', channel_id: 'C001', message_ts: '1.1' },
    actions: [{ type: 'button', action_id, value }],
  }
  const body = String(new URLSearchParams({ payload: JSON.stringify(payload) }))
  const time = Math.floor(Date.now() / 1000) - age
  const signature = `v0=${createHmac('sha256', secret).update(`v0:${time}:${body}`).digest('hex')}`
  const headers = { 'x-slack-signature': signature, 'x-slack-request-timestamp': time }
  return { body, headers, genuine: isValidSlackRequest({ signingSecret: SIGNING, body, headers }) }
}

/** A tenant whose requests go to a stand-in for Slack, with one of them posted. */
async function posted(quorum: number, args: object = LARGE) {
  const slack = await startRecorder(() => ({ ok: true, channel: 'C001', ts: '1.1' }))
  onTestFinished(slack.stop)
  const people = await treasury(guard, { approvers: { role: 'controller', quorum, slack: { channel: '#money' } } })
  const { id, admin, clerk, run } = people
  await admin.put('/v1/secrets/slack-bot-token', { origin: slack.url, value: 'xoxb-1' })
  await admin.put('/v1/secrets/slack-signing-secret', { origin: slack.url, value: SIGNING })
  const step = await propose(clerk, run, 'pay', args)

  const sent = (method: string, words = '') =>
    eventually(async () => {
      const found = slack.requests.findLast(({ path, body }) => path === `/api/${method}` && body.includes(words))
      expect(found?.headers.authorization).toBe('Bearer xoxb-1')
      return JSON.parse(found.body)
    })
  const message = await sent('chat.postMessage')
  const [approve, reject] = message.blocks.find(({ type }) => type === 'actions').elements
  const send = async ({ body, headers }) =>
    (await fetch(`${guard.url}/slack/${id}`, { method: 'POST', body, headers })).status
  const approvers = async () => (await clerk.get(at(step))).approved_by
  return { ...people, slack, step, message, approve, reject, sent, send, approvers }
}

test('a request is posted as plain text, and two linked approvers meet its quorum', async () => {
  const args = { ...LARGE, note: '<!channel> *now* <https://a.example|here> :tada:' }
  const { clerk, dana, eli, step, message, approve, sent, send } = await posted(2, args)
  expect(message).toMatchObject({ channel: '#money', unfurl_links: false })
  expect(message.blocks[2].text).toEqual({ type: 'plain_text', text: JSON.stringify(args, null, 2), emoji: false })
  expect(JSON.stringify(message).split('<!channel>')).toHaveLength(2)

  await (await signedIn(guard.url, dana)).submit('/slack', { user: ' U001 ' })
  await dana.post('/v1/me/slack', { user: 'U002' })
  await eli.post('/v1/me/slack', { user: 'U003' })
  await send(clickOn(approve, 'U001'))
  await sent('chat.update', '1 of 2 approved: dana')
  await send(clickOn(approve, 'U002'))
  expect(await sent('chat.postEphemeral', 'needs another person')).toMatchObject({ channel: 'C001', user: 'U002' })
  await send(clickOn(approve, 'U003'))
  expect(await sent('chat.update', 'Approved by dana, eli')).toMatchObject({ channel: 'C001', ts: '1.1' })
  expect((await clerk.get(at(step))).status).toBe('allowed')
})

test('forged, stale, replayed and unlinked clicks count for nothing', async () => {
  const { admin, dana, approve, reject, sent, send, approvers } = await posted(1)
  const unlinked = clickOn(approve, 'U001')
  expect([unlinked.genuine, await send(unlinked)]).toEqual([true, 200])
  await sent('chat.postEphemeral', 'Enter your member ID, U001')
  await dana.post('/v1/me/slack', { user: 'U001' })
  expect(await send(unlinked)).toBe(401)

  for (const bad of [{ secret: 'guess' }, { age: 310 }].map((flaw) => clickOn(approve, 'U001', flaw)))
    expect([bad.genuine, await send(bad)]).toEqual([false, 401])
  expect(await send(clickOn(approve, 'U001', { age: -310 }))).toBe(401)
  expect(await send({ ...clickOn(approve, 'U009'), body: clickOn(approve, 'U001').body })).toBe(401)
  expect(await send({ ...clickOn(approve, 'U001'), headers: {} })).toBe(401)

  await admin.post('/v1/me/slack', { user: 'U002' })
  await send(clickOn(approve, 'U002'))
  await sent('chat.postEphemeral', 'approver role')
  expect(await approvers()).toEqual([])
  await send(clickOn(reject, 'U001'))
  await sent('chat.update', 'Rejected by dana')
})

test('a link is a key: one holder, no secret, and it ends with its approvals', async () => {
  const { admin, clerk, dana, eli, bank, step, approve, sent, send, approvers } = await posted(1)
  const link = await dana.post('/v1/me/slack', { user: 'U001' })
  expect(link).toMatchObject({ principal: 'dana', slack: 'U001', status: 'active' })
  expect(await outcome(eli, 'POST', '/v1/me/slack', { user: 'U001' })).toBe('409 already-exists')
  expect(await outcome(clerk, 'POST', '/v1/me/slack', { user: 'U005' })).toBe('403 forbidden')
  expect(await outcome(admin, 'POST', `/v1/keys/${link.id}/rotate`, {})).toBe('422 invalid')
  await send(clickOn(approve, 'U001'))
  await sent('chat.update', 'Approved by dana')

  await admin.delete(`/v1/keys/${(await dana.get('/v1/me')).key_id}`)
  await bank.try('POST', at(step, 'claim'), {})
  expect(await approvers()).toEqual([])
  await eli.delete(`/v1/keys/${(await eli.post('/v1/me/slack', { user: 'U001' })).id}`)

  await eli.post('/v1/me/slack', { user: 'U001' })
  await admin.patch('/v1/tenant', { second_human: true })
  await admin.put('/v1/secrets/slack-signing-secret', { origin: 'https://slack.com', value: 'chosen' })
  expect(await send(clickOn(approve, 'U001', { secret: 'chosen' }))).toBe(200)
  await sent('chat.postEphemeral', 'not linked')

  await admin.post('/v1/me/slack', { user: 'U007' })
  expect(await outcome(admin, 'DELETE', `/v1/keys/${(await admin.get('/v1/me')).key_id}`)).toBe('409 last-admin')
})
