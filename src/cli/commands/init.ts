import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { STARTER_POLICY, STARTER_SCENARIOS } from '../../authoring/starter'
import { defineCommand } from '../command'
import { packagePath } from '../package'
import { POLICY_FILE, scenarioPath } from '../policy-file'
import { writeNew } from '../write-file'

export default defineCommand({
  summary: 'Write a starting policy and its scenarios',
  args: ['[DIR]'],
  options: {
    preset: { type: 'string', value: 'NAME', choices: ['coding-agent'], help: 'Write this ready-made policy instead' },
  },

  async run({ preset }, [folder = '.']) {
    const policy = join(folder, POLICY_FILE)
    const files = [policy, scenarioPath(policy)]
    const presetFile = (name: string): string => readFileSync(packagePath(`src/cli/presets/${preset}/${name}`), 'utf8')
    writeNew({
      [policy]: preset ? presetFile(POLICY_FILE) : STARTER_POLICY,
      [scenarioPath(policy)]: preset ? presetFile(scenarioPath(POLICY_FILE)) : STARTER_SCENARIOS,
    })
    const next = preset
      ? `Next: interlock hook install claude-code ${folder}`
      : `Next: interlock check ${policy}, then interlock test ${policy}`
    return { ok: true, json: { files }, lines: [`Wrote ${files.join(' and ')}.`, next] }
  },
})
