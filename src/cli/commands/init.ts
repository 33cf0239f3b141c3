import { join } from 'node:path'
import { defineCommand } from '../command'
import { POLICY_FILE, scenarioPath } from '../policy-file'
import { STARTER_POLICY, STARTER_SCENARIOS } from '../starter'
import { writeNew } from '../write-file'

export default defineCommand({
  summary: 'Write a starting policy and its scenarios',
  args: ['[DIR]'],
  options: {},

  async run(_, [folder = '.']) {
    const policy = join(folder, POLICY_FILE)
    const files = [policy, scenarioPath(policy)]
    writeNew({ [policy]: STARTER_POLICY, [scenarioPath(policy)]: STARTER_SCENARIOS })
    const next = `Next: interlock check ${policy}, then interlock test ${policy}`
    return { ok: true, json: { files }, lines: [`Wrote ${files.join(' and ')}.`, next] }
  },
})
