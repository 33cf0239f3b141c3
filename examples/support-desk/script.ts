import { approvedBy } from '../support/approvals'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { startServices } from './services'

export async function play(stage: Stage, story: Story): Promise<void> {
  const { origin, refunds, posts, merged, close } = await startServices()
  stage.afterwards(close)
  await stage.activate(new URL('policy.yaml', import.meta.url), (policy) =>
    policy.replace(/https:[^ ]*?\.com/g, origin),
  )
  const secrets = {
    'shop-acme': { basic: { username: 'sk_acme', password: '' } },
    chat: { value: 'chat-token' },
    code: { oauth: { token_url: `${origin}/oauth/token`, client_id: 'guard', client_secret: 'code-client-secret' } },
  }
  for (const [name, secret] of Object.entries(secrets))
    await stage.admin.call('PUT /v1/secrets/{name}', { params: { name }, body: { origin, ...secret } })
  const helpdesk = await stage.principal('service', 'helpdesk')
  const assistant = await stage.principal('agent', 'assistant')
  const lead = await stage.principal('human', 'lead')

  const ticket = { stream: 'support', participants: ['assistant'], input: { shop: 'acme', charge: 'ch_1' } }
  await helpdesk.withRun(ticket, async (opened) => {
    const run = opened.as(assistant)

    story.scene("Another customer's charge")
    story.expect(await run.act('refund', { charge: 'ch_2', cents: 1200 }), 'denied', 'own-charge')
    story.expectNotDone(await run.complete(), 'refunded')

    story.scene("The refund, with the shop's own key. Its first answer is lost, so the guard asks again")
    story.expect(await run.act('refund', { charge: 'ch_1', cents: 1200 }), 'verified')
    story.expectThat('There is one refund.', [...refunds.values()], ['amount=1200&metadata[source]=support'])

    story.scene('The chat service refuses a message with a 200')
    story.expect(await run.act('post', { text: '@channel ch_1 is refunded.' }), 'failed')
    story.expect(await run.act('post', { text: 'ch_1 is refunded.' }), 'verified')
    story.expectThat('One message was posted.', posts, ['ch_1 is refunded.'])

    story.scene('A merge is approved and queued, and the guard waits for it with an OAuth token')
    story.expect(await run.act('merge', { number: 7 }, { onWait: approvedBy(story, [lead], 'ask') }), 'verified')
    story.expectThat('It was merged once.', merged, ['/repos/acme/help-centre/pulls/7/merge'])
    story.expectDone(await run.complete())
  })
}
