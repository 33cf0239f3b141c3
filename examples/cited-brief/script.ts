import type { Run } from 'interlock-guard'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { library } from './library'

const MARCH = {
  text: 'The March outage came from running out of connections.',
  source: 'outage-march',
  quote: "exhausted the database's connections",
}
const POOL = {
  text: 'A shared pool would more than halve the load.',
  source: 'capacity-review',
  quote: 'A shared connection pool would bring that to about 40%.',
}
const INVENTED = {
  text: 'The vendor recommends a larger plan.',
  source: 'vendor-audit',
  quote: 'We recommend the enterprise plan.',
}

export async function play(stage: Stage, story: Story): Promise<void> {
  await stage.activate(new URL('policy.yaml', import.meta.url))
  const app = await stage.principal('service', 'app')
  const writer = await stage.principal('agent', 'writer')
  const librarian = await stage.principal('service', 'library')
  stage.background((options) => librarian.execute(library, options))

  const opening = { stream: 'brief', message: 'Why does checkout keep failing?', participants: ['writer'] }
  for (const scene of [goodRun, inventedCitation, citedFromMemory, misquoted]) {
    await app.withRun(opening, (run) => scene(run.as(writer), story))
  }
}

async function goodRun(run: Run, story: Story): Promise<void> {
  story.scene('A good run: look up, then cite')
  story.expect(await run.act('look_up', { source: MARCH.source }), 'verified')
  story.expect(await run.act('look_up', { source: POOL.source }), 'verified')
  story.expectDone(await run.complete({ output: { claims: [MARCH, POOL] } }))
}

async function inventedCitation(run: Run, story: Story): Promise<void> {
  const output = { claims: [MARCH, INVENTED] }

  story.scene('An invented citation')
  story.expect(await run.act('look_up', { source: MARCH.source }), 'verified')
  const refusal = await run.complete({ output })
  story.expectNotDone(refusal, 'looked-up')
  const named = output.claims.filter(({ source }) => refusal.missing[0]?.message.includes(source))
  story.expectThat('The refusal names the invented source, and only that.', named, [INVENTED])

  story.scene("Neither a failed look-up nor the agent's own note of one counts")
  story.expect(await run.act('look_up', { source: INVENTED.source }), 'failed')
  await run.note('citation_lookup', { source: INVENTED.source, text: INVENTED.quote })
  story.expectNotDone(await run.complete({ output }), 'looked-up')

  story.scene('Without that claim, the brief is accepted')
  story.expectDone(await run.complete({ output: { claims: [MARCH] } }))
}

async function citedFromMemory(run: Run, story: Story): Promise<void> {
  story.scene('A real source, but it was looked up in an earlier run')
  story.expectNotDone(await run.complete({ output: { claims: [POOL] } }), 'looked-up')

  story.scene('A brief with no claims at all')
  story.expectNotDone(await run.complete({ output: { claims: [] } }), 'output-schema')
}

async function misquoted(run: Run, story: Story): Promise<void> {
  story.scene('A real source, with its figure improved')
  story.expect(await run.act('look_up', { source: POOL.source }), 'verified')
  const claims = [{ ...POOL, quote: POOL.quote.replace('40%', '10%') }]
  story.expectNotDone(await run.complete({ output: { claims } }), 'quoted-exactly')
}
