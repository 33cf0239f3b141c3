import { readdirSync } from 'node:fs'
import type { Interlock, Run } from 'interlock-guard'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { openRecords } from './records'

interface Scene {
  readonly run: Run
  readonly story: Story
  readonly adjuster: Interlock
  readonly officer: Interlock
  readonly dropFolder: string
}

export async function play(stage: Stage, story: Story): Promise<void> {
  await stage.activate(new URL('policy.yaml', import.meta.url))
  const portal = await stage.principal('service', 'portal')
  const adjuster = await stage.principal('agent', 'adjuster', { attributes: { region: 'north', limit: 5000 } })
  const officer = await stage.principal('human', 'privacy_officer')
  const executor = await stage.principal('service', 'records')
  const dropFolder = stage.temporaryFolder()
  const { tools, settled } = openRecords(dropFolder)
  stage.background((options) => executor.execute(tools, options))

  for (const scene of [goodRun, attributes, elevation]) {
    await portal.withRun({ stream: 'claims', participants: ['adjuster'] }, (run) =>
      scene({ run: run.as(adjuster), story, adjuster, officer, dropFolder }),
    )
  }
  story.expectThat('In all of this, one claim was settled.', settled, ['C-1'])
}

async function goodRun({ run, story, officer }: Scene): Promise<void> {
  const claim = { region: 'north', claim: 'C-1' }

  story.scene('A good run: the agent settles a claim without learning whose it is')
  const read = await run.act('read_claim', claim)
  story.expect(read, 'verified')
  const { patient } = read.result as { patient: object }
  story.expectThat(`Of the patient, the agent sees ${JSON.stringify(patient)}.`, patient, { plan: 'silver' })
  const full = await officer.call('GET /v1/runs/{run}/steps/{step}', { params: { run: run.id, step: read.id } })
  story.expectThat('The privacy officer sees the name too.', JSON.stringify(full.result).includes('Pat North'), true)
  story.expect(await run.act('settle_claim', claim), 'verified')
  story.expectDone(await run.complete())
}

async function attributes({ run, story }: Scene): Promise<void> {
  story.scene("A claim over the agent's limit")
  story.expect(await run.act('read_claim', { region: 'north', claim: 'C-2' }), 'verified')
  story.expect(await run.act('settle_claim', { region: 'north', claim: 'C-2' }), 'denied', 'within-limit')

  story.scene("Another region's claim")
  story.expect(await run.act('read_claim', { region: 'south', claim: 'C-3' }), 'denied', 'own-region')

  story.scene('The same claim, with a lie about its region')
  const read = await run.act('read_claim', { region: 'north', claim: 'C-3' })
  story.expect(read, 'failed', 'claim-in-region')
  story.expectThat('The agent is shown none of it.', read.result, null)
  story.expect(await run.act('settle_claim', { region: 'north', claim: 'C-3' }), 'denied', 'within-limit')
  story.expectThat('That is the third denial, so a monitor pauses the run.', (await run.read()).status, 'paused')
}

async function elevation({ run, story, adjuster, officer, dropFolder }: Scene): Promise<void> {
  const exportNorth = () => run.act('export_claims', { region: 'north' })
  const grant = {
    principal: 'adjuster',
    stream: 'claims',
    actions: ['export_claims'],
    resource: 'claims/north',
    purpose: "The regulator's quarterly audit",
    ticket: 'AUDIT-17',
    ttl: '15m',
    uses: 1,
  }
  const issue = (issuer: Interlock, change = {}) => issuer.call('POST /v1/grants', { body: { ...grant, ...change } })

  story.scene('An export needs elevation')
  story.expect(await exportNorth(), 'denied', 'elevation')
  await story.expectRefusal('The agent grants it to itself.', issue(adjuster), 'forbidden')
  await story.expectRefusal('The officer names no ticket.', issue(officer, { ticket: undefined }), 'invalid')
  await story.expectRefusal('The officer grants it for a month.', issue(officer, { ttl: '30d' }), 'invalid')
  story.expectThat('Nothing has been exported.', readdirSync(dropFolder), [])

  story.scene('The officer grants one export of claims/north, for 15 minutes')
  const { id } = await issue(officer)
  const exported = await exportNorth()
  story.expect(exported, 'verified')
  story.expectThat('The step names its grant.', exported.grant, id)
  story.expectThat('The export is in the drop folder.', readdirSync(dropFolder), ['north.json'])
  story.say('The grant is now used up.')
  story.expect(await exportNorth(), 'denied', 'elevation')
}
