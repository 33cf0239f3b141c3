import { spawnSync } from 'node:child_process'
import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { EXAMPLES } from '../../examples'
import { openWorkspace } from '../../examples/code-patch/workspace'
import { openOffice } from '../../examples/payments/office'
import { type Script, Stage } from '../../examples/support/stage'
import { Story } from '../../examples/support/story'
import { tempFolder } from '../support/folder'
import { useGuard } from '../support/guard'

describe('on one guard', () => {
  const guard = useGuard()

  async function play(script: Script) {
    const lines: string[] = []
    const story = new Story((line) => lines.push(line))
    await Stage.play(script, { url: guard.url, rootToken: guard.variables.INTERLOCK_ROOT_TOKEN }, story)
    return lines.join('\n')
  }

  // Each script asserts its own outcomes.
  test.each(EXAMPLES.map(({ name, play }) => [name, play]))(
    '%s has a good run accepted and a bad one refused',
    async (_, script) => {
      const narration = await play(script)
      expect(narration).toMatch(/^ {2}done /m)
      expect(narration).toMatch(/^ {2}(denied|not done) /m)
    },
  )

  test.each([
    ['status', async (story, run) => story.expect(await run.act('pay', {}), 'verified', 'args-schema')],
    ['reason', async (story, run) => story.expect(await run.act('pay', {}), 'denied', 'once')],
    ['completion', async (story, run) => story.expectDone(await run.complete())],
    ['missing requirement', async (story, run) => story.expectNotDone(await run.complete(), 'other')],
    ['success', (story, run) => story.expectRefusal('Reading.', run.read(), 'forbidden')],
    ['problem', (story, run) => story.expectRefusal('Saying.', run.say('Pay.'), 'separation')],
    ['fact', async (story, run) => story.expectThat('It is paused.', (await run.read()).status, 'paused')],
  ])('an unexpected %s fails a script', async (_, scene) => {
    const script: Script = async (stage, story) => (await openOffice(stage)).task('INV-1', (run) => scene(story, run))
    await expect(play(script)).rejects.toMatchObject({ name: 'AssertionError' })
  })
})

describe('the command', () => {
  const npm = (args: string) => spawnSync(`npm run --silent ${args}`, { shell: true, encoding: 'utf8' })

  test('npm run demo plays on a guard of its own', () => {
    const { status, stdout, stderr } = npm('demo')
    expect(status, stderr).toBe(0)
    expect(stdout).toMatch(/denied .*not done .*ben approves.*done .*signed and linked/s)
  })

  test('an unknown name is refused, with a list of every folder that has a script', () => {
    const { status, stderr } = npm('example -- payroll')
    expect(status).toBe(2)
    expect(stderr).toContain('There is no example "payroll".')
    const scripts = readdirSync('examples', { recursive: true }).filter((path) => /^[^/\\]+.script\.ts$/.test(path))
    expect(scripts).toHaveLength(7)
    for (const script of scripts) expect(stderr).toContain(`  ${join(script, '..')} `)
  })
})

test("the workspace commits whatever the user's git configuration", () => {
  const home = tempFolder()
  writeFileSync(join(home, '.gitconfig'), '[commit]\ngpgsign = true\n[gpg]\nprogram = false\n[color]\nui = always\n')
  vi.stubEnv('HOME', home)
  vi.stubEnv('GIT_DIR', join(home, 'elsewhere'))
  onTestFinished(() => void vi.unstubAllEnvs())

  const { tools, git } = openWorkspace(tempFolder())
  tools.write_file({ path: 'src/slug.mjs', text: 'changed\n' })
  expect(tools.diff()).toEqual({ lines: 2 })
  expect(tools.commit({ message: 'Change' }).tree).toBe(git('rev-parse', 'HEAD^{tree}'))
  expect(readdirSync(home)).toEqual(['.gitconfig'])
})
