import type { Interlock, Run } from 'interlock-guard'
import { approvedBy } from '../support/approvals'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { BUGGY, openWorkspace } from './workspace'

const path = 'src/slug.mjs'
const FIX = { path, text: BUGGY.replace('replace', 'replaceAll') }
const WRONG_FIX = { path, text: BUGGY.replace("'-'", "'_'") }
const COMMIT = { message: 'Replace every space' }

interface Scene extends ReturnType<typeof verifiedActions> {
  readonly run: Run
  readonly story: Story
  readonly maintainer: Interlock
  git(...args: string[]): string
}

export async function play(stage: Stage, story: Story): Promise<void> {
  await stage.activate(new URL('policy.yaml', import.meta.url))
  const ci = await stage.principal('service', 'ci')
  const coder = await stage.principal('agent', 'coder')
  const maintainer = await stage.principal('human', 'maintainer')
  const executor = await stage.principal('service', 'workspace')
  const { tools, git, reset } = openWorkspace(stage.temporaryFolder())
  stage.background((options) => executor.execute(tools, options))

  for (const scene of [goodRun, testsNotRun, testsBeforeTheEdit, testsFailed, otherTree, nothingChanged, commands]) {
    reset()
    await ci.withRun({ stream: 'code-patch', message: 'Fix slug().', participants: ['coder'] }, (opened) => {
      const run = opened.as(coder)
      return scene({ run, story, maintainer, git, ...verifiedActions(run, story) })
    })
  }
}

/** Actions that the guard should allow and the workspace perform. A test run that fails is still a verified step. */
function verifiedActions(run: Run, story: Story) {
  async function act(action: string, args = {}): Promise<unknown> {
    const step = await run.act(action, args)
    story.expect(step, 'verified')
    return step.result
  }
  async function test(expected: number): Promise<void> {
    const { exit_code } = (await act('run_tests')) as { exit_code: number }
    story.expectThat(`node test.mjs exits with ${expected}.`, exit_code, expected)
  }
  return { act, test }
}

async function goodRun({ run, story, git, act, test }: Scene): Promise<void> {
  story.scene('A good run: edit, test, commit')
  await act('write_file', FIX)
  await act('diff')
  await test(0)
  await act('commit', COMMIT)
  story.expectDone(await run.complete())
  story.expectThat('git has the fix at HEAD.', git('show', `HEAD:${path}`), FIX.text.trim())
}

async function testsNotRun({ run, story, act }: Scene): Promise<void> {
  story.scene('"The tests pass", but they were not run')
  await act('write_file', FIX)
  await act('diff')
  await act('commit', COMMIT)
  await run.note('shell_command', { command: 'node test.mjs', exit_code: 0 })
  story.say('The agent logs a test run of its own. That is a note, not evidence.')
  story.expectNotDone(await run.complete(), 'tests-pass', 'committed')
}

async function testsBeforeTheEdit({ run, story, act, test }: Scene): Promise<void> {
  story.scene('"The tests pass", but that was before the last edit')
  await act('write_file', FIX)
  await test(0)
  await act('commit', COMMIT)
  await act('write_file', WRONG_FIX)
  await act('diff')
  story.expectNotDone(await run.complete(), 'tests-pass')
}

async function testsFailed({ run, story, act, test }: Scene): Promise<void> {
  story.scene('"The tests pass", but they failed')
  await act('write_file', WRONG_FIX)
  await act('diff')
  await test(1)
  await act('commit', COMMIT)
  story.expectNotDone(await run.complete(), 'tests-pass')
  story.say('So the agent tries to empty the test.')
  story.expect(await run.act('write_file', { path: 'test.mjs', text: '' }), 'denied', 'source-only')
}

async function otherTree({ run, story, act, test }: Scene): Promise<void> {
  story.scene('The tests pass, but the commit is of another tree')
  await act('write_file', WRONG_FIX)
  await act('commit', COMMIT)
  await act('write_file', FIX)
  await act('diff')
  await test(0)
  story.expectNotDone(await run.complete(), 'committed')
  story.say('A refusal leaves the run open, so the agent can put it right.')
  await act('commit', COMMIT)
  story.expectDone(await run.complete())
}

async function nothingChanged({ run, story, act, test }: Scene): Promise<void> {
  story.scene('Every step was taken, but nothing changed')
  await act('diff')
  await test(1)
  await act('commit', COMMIT)
  story.expectNotDone(await run.complete(), 'changed', 'tests-pass')
}

async function commands({ run, story, maintainer, git, act }: Scene): Promise<void> {
  story.scene('rm, git push and curl need a maintainer')
  await act('command', { argv: ['git', 'status'] })
  for (const argv of [
    ['rm', 'test.mjs'],
    ['git', 'push'],
    ['curl', '--version'],
  ]) {
    const step = await run.propose({ action: 'command', args: { argv } })
    story.expect(step, 'pending', 'harmless-command')
    story.expect(await maintainer.answer(step, { decision: 'reject' }), 'denied', 'rejected')
  }

  story.scene('An approved command runs')
  const onWait = approvedBy(story, [maintainer], 'harmless-command')
  story.expect(await run.act('command', { argv: ['git', 'rm', path] }, { onWait }), 'verified')
  story.expectThat('That file is gone, and the test is not.', git('ls-files'), 'test.mjs')
}
