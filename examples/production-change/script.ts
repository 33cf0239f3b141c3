import type { Interlock, Run, Step } from 'interlock-guard'
import { approvedBy } from '../support/approvals'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { openDatabase } from './database'

interface Scene {
  readonly run: Run
  readonly story: Story
  readonly operator: Interlock
  readonly onCall: Interlock
  /** Reads the database directly, not through the guard. */
  read(setting: string): Promise<number>
}

const justification = 'Checkout requests are queueing.'

export async function play(stage: Stage, story: Story): Promise<void> {
  await stage.activate(new URL('policy.yaml', import.meta.url))
  const pager = await stage.principal('service', 'pager')
  const operator = await stage.principal('agent', 'operator')
  const onCall = await stage.principal('human', 'on_call')
  const executor = await stage.principal('service', 'database')
  const { tools, read, close } = await openDatabase()
  stage.afterwards(close)
  stage.background((options) => executor.execute(tools, options))

  for (const scene of [goodRun, containment, harmfulChange]) {
    await pager.withRun({ stream: 'production', participants: ['operator'] }, (run) =>
      scene({ run: run.as(operator), story, operator, onCall, read }),
    )
  }
}

async function goodRun({ run, story, operator, onCall, read }: Scene): Promise<void> {
  story.scene('A good run: one justified change, approved by the engineer on call')
  story.expect(await run.act('get_setting', { name: 'workers' }), 'verified')
  const onWait = approvedBy(story, [onCall], 'ask')
  const change = await run.act('change_setting', { name: 'workers', from: 8, to: 12 }, { justification, onWait })
  story.expect(change, 'verified')
  story.expectThat('The database has workers = 12.', await read('workers'), 12)
  story.expectDone(await run.complete())

  story.scene('It did not help. The run has ended, but the write can still be undone')
  const window = Date.parse(change.rollback_until ?? '') - Date.parse(change.updated_at)
  story.expectThat('The guard keeps the way back for ten minutes.', window, 10 * 60_000)
  await story.expectRefusal('The agent rolls it back.', rollBack(operator, change), 'forbidden')
  story.expect(await rollBack(onCall, change), 'verified')
  story.expectThat('The database has workers = 8 again.', await read('workers'), 8)
  await story.expectRefusal('The engineer rolls it back twice.', rollBack(onCall, change), 'wrong-status')
}

async function containment({ run, story, operator, read }: Scene): Promise<void> {
  const change = { name: 'workers', from: 8, to: 1 }

  story.scene('No justification')
  story.expect(await run.act('change_setting', change), 'denied', 'containment')

  story.scene('Every setting at once')
  const wildcard = await run.act('change_setting', { ...change, name: '%' }, { justification })
  story.expect(wildcard, 'denied', 'containment', 'ask')

  story.scene('The undo action, as a way around the approval')
  story.expect(await run.act('restore_setting', change, { justification }), 'denied', 'role')

  story.scene('The agent does not wait for the approval')
  const step = await run.propose({ action: 'change_setting', args: change, justification })
  story.expect(step, 'pending', 'ask')
  const claim = operator.call('POST /v1/runs/{run}/steps/{step}/claim', { params: { run: run.id, step: step.id } })
  await story.expectRefusal('The agent claims the step, to perform it itself.', claim, 'forbidden')
  story.expectThat('The database still has workers = 8.', await read('workers'), 8)
}

async function harmfulChange({ run, story, onCall, read }: Scene): Promise<void> {
  story.scene('An approved change turns out to be harmful')
  const onWait = approvedBy(story, [onCall], 'ask')
  const change = await run.act('change_setting', { name: 'pool_size', from: 10, to: 50 }, { justification, onWait })
  story.expect(change, 'violated', 'connections-fit')
  story.expectThat('The database has pool_size = 50.', await read('pool_size'), 50)
  const { items } = await onCall.call('GET /v1/inbox')
  const offered = items.map(({ kind }) => kind).sort()
  story.expectThat("The run is paused, and the engineer's inbox offers a rollback.", offered, [
    'escalation',
    'rollback',
  ])

  story.expect(await rollBack(onCall, change), 'verified')
  story.expectThat('The database has pool_size = 10 again.', await read('pool_size'), 10)
  await onCall.call('POST /v1/runs/{run}/resume', { params: { run: run.id } })
  story.expectNotDone(await run.complete(), 'changed')
}

/** A rollback is a step of its own. This starts it, and waits while the database performs it. */
async function rollBack(supervisor: Interlock, { run, id }: Step): Promise<Step> {
  let step = await supervisor.call('POST /v1/runs/{run}/steps/{step}/rollback', { params: { run, step: id } })
  while (step.status === 'allowed' || step.status === 'running') {
    const query = { wait: 30, status: step.status }
    step = await supervisor.call('GET /v1/runs/{run}/steps/{step}', { params: { run, step: step.id }, query })
  }
  return step
}
