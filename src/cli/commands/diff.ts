import { diffPolicies } from '../../authoring/diff'
import type { PolicyDocument } from '../../policy/format'
import { defineCommand } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { diffLines } from '../diff-lines'
import { validPolicy } from '../policy-file'
import { activeDocument, isHash, storedDocument } from '../stored-policy'

export default defineCommand({
  summary: 'Show what changes from POLICY to LATER, or from the active policy to POLICY. Each is a file or a hash',
  args: ['POLICY', '[LATER]'],
  options: { strict: { type: 'boolean', help: 'Fail if anything is loosened or lost' }, ...CONNECTION_OPTIONS },

  async run(options, [first = '', second]) {
    const load = (name: string): Promise<PolicyDocument> =>
      isHash(name) ? storedDocument(guardFrom(options), name) : validPolicy(name)
    const before = await (second ? load(first) : activeDocument(guardFrom(options)))
    const diff = diffPolicies(before, await load(second || first))
    return { ok: !(options.strict && diff.counts.loosened + diff.lost.length > 0), json: diff, lines: diffLines(diff) }
  },
})
