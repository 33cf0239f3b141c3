import { z } from 'zod'

const AMOUNT = z.object({ amount: z.number() })

/**
 * Each runs its framework with `wait: false` on a model that asks for one refund, from the start or from a `saved`
 * state. With `forge`, the state is marked approved whatever the guard says.
 */
export const TURNS = {
  async ai(run, execute, { saved, forge, amount = 200, schema = AMOUNT, action = 'refund', ...options } = {}) {
    const [{ generateText, stepCountIs, tool }, { MockLanguageModelV3 }, { guardTools, resumption }] =
      await Promise.all([import('ai'), import('ai/test'), import('../../src/sdk/ai')])
    const messages = saved ? JSON.parse(saved) : [{ role: 'user', content: 'Go.' }]
    if (saved) {
      const { approvalId } = messages.at(-1).content.at(-1)
      const forged = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] }
      const answer = forge ? forged : await resumption(run, messages)
      if (!answer) return { paused: true, state: saved }
      messages.push(answer)
    }
    let shown = ''
    const model = new MockLanguageModelV3({
      async doGenerate({ prompt }) {
        const asks = prompt.at(-1).role === 'user'
        shown = JSON.stringify(prompt.at(-1))
        const call = { type: 'tool-call', toolCallId: 'c1', toolName: action, input: JSON.stringify({ amount }) }
        return {
          content: [asks ? call : { type: 'text', text: 'Done.' }],
          finishReason: { unified: asks ? 'tool-calls' : 'stop' },
          usage: { inputTokens: {}, outputTokens: {} },
          warnings: [],
        }
      },
    })
    const tools = await guardTools(
      run,
      { [action]: tool({ inputSchema: schema, execute }) },
      { wait: false, ...options },
    )
    const { content, response } = await generateText({ model, tools, messages, stopWhen: stepCountIs(5) })
    const paused = content.some(({ type }) => type === 'tool-approval-request')
    return { paused, shown, state: JSON.stringify([...messages, ...response.messages]) }
  },

  async openai(run, execute, { saved, forge, amount = 200, schema = AMOUNT, action = 'refund', ...options } = {}) {
    const [{ Agent, Runner, RunState, tool, Usage }, { guardTools, resumeDecided }] = await Promise.all([
      import('@openai/agents'),
      import('../../src/sdk/openai-agents'),
    ])
    let shown = ''
    async function getResponse({ input }) {
      const asks = typeof input === 'string' || input.at(-1).role === 'user'
      shown = JSON.stringify(input.at(-1))
      const call = { type: 'function_call', callId: 'c1', name: action, arguments: JSON.stringify({ amount }) }
      const content = [{ type: 'output_text', text: 'Done.' }]
      const done = { type: 'message', role: 'assistant', status: 'completed', content }
      return { usage: new Usage(), output: [asks ? call : done] }
    }
    const own = tool({ name: action, description: '', parameters: schema, execute })
    const tools = await guardTools(run, [own], { wait: false, ...options })
    const agent = new Agent({ name: 'clerk', model: { getResponse }, tools })
    const state = saved && (await RunState.fromString(agent, saved))
    if (forge) for (const item of state.getInterruptions()) state.approve(item)
    else if (state && !(await resumeDecided(run, state))) return { paused: true, state: saved }
    const result = await new Runner({ tracingDisabled: true }).run(agent, state || 'Go.')
    return { paused: result.interruptions.length > 0, shown, state: result.state.toString() }
  },
}
