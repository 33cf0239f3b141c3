import { supportAgent } from '../../examples/worker/agent'

/** The example's Worker, with a model that asks for one refund and then repeats what it was told. */
export default supportAgent(() => ({
  specificationVersion: 'v3',
  async doGenerate({ prompt }) {
    const { role, content } = prompt.at(-1)
    const call = { type: 'tool-call', toolCallId: 'c1', toolName: 'refund', input: '{"order":"A-1","euros":200}' }
    return {
      content: [role === 'user' ? call : { type: 'text', text: JSON.stringify(content[0].output.value) }],
      finishReason: { unified: role === 'user' ? 'tool-calls' : 'stop' },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    }
  },
}))
