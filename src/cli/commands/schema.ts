import { editorSchema } from '../../authoring/editor-schema'
import { scenarioFormat } from '../../offline/scenario/format'
import { policyFormat } from '../../policy/format'
import { defineCommand } from '../command'
import { linesOf } from '../terminal'

export default defineCommand({
  summary: 'Print the JSON Schema of a policy, for editors',
  options: { scenarios: { type: 'boolean', help: 'Print that of a scenario file instead' } },

  async run({ scenarios }) {
    const schema = scenarios
      ? editorSchema('Interlock scenarios', scenarioFormat)
      : editorSchema('Interlock policy', policyFormat)
    return { ok: true, json: schema, lines: linesOf(JSON.stringify(schema, null, 2)) }
  },
})
