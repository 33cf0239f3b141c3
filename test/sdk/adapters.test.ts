import { Agent, tool as agentsTool, RunContext, Runner, setTracingDisabled, Usage, webSearchTool } from '@openai/agents'
import { tool as aiTool, generateText, stepCountIs } from 'ai'
import { MockLanguageModelV3 } from 'ai/test'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import * as ai from '../../src/sdk/ai'
import * as agents from '../../src/sdk/openai-agents'
import { useGuard } from '../support/guard'
import { shop } from './shop'

const guard = useGuard()
setTracingDisabled(true)

const AMOUNT = z.object({ amount: z.number() })

// Each runs its framework's own loop on a model that makes `calls` in turn, and gives what that model was shown.
const FRAMEWORKS = {
  async 'the Vercel AI SDK'(run, functions, calls, options) {
    const own = Object.entries(functions).map(([name, execute]) => [name, aiTool({ inputSchema: AMOUNT, execute })])
    const script = calls.map(([toolName, input], id) => ({
      type: 'tool-call',
      toolCallId: `call-${id}`,
      toolName,
      input: JSON.stringify(input),
    }))
    const model = new MockLanguageModelV3({
      async doGenerate() {
        const call = script.shift()
        return {
          content: [call ?? { type: 'text', text: 'Done.' }],
          finishReason: { unified: call ? 'tool-calls' : 'stop' },
          usage: { inputTokens: {}, outputTokens: {} },
          warnings: [],
        }
      },
    })
    const tools = await ai.guardTools(run, Object.fromEntries(own), options)
    await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(10) })
    const last = model.doGenerateCalls.at(-1)
    return {
      tools: Object.fromEntries(last.tools.map(({ name, inputSchema }) => [name, inputSchema])),
      outputs: last.prompt
        .filter(({ role }) => role === 'tool')
        .map(({ content: [{ output }] }) => (output.type === 'json' ? JSON.stringify(output.value) : output.value)),
    }
  },

  async 'the OpenAI Agents SDK'(run, functions, calls, options) {
    const own = Object.entries(functions).map(([name, execute]) =>
      agentsTool({ name, description: name, parameters: AMOUNT, execute }),
    )
    const script = calls.map(([name, input], id) => ({
      type: 'function_call',
      callId: `call-${id}`,
      name,
      arguments: JSON.stringify(input),
    }))
    const done = {
      type: 'message',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text: 'Done.' }],
    }
    const getResponse = vi.fn(async () => ({ usage: new Usage(), output: [script.shift() ?? done] }))
    const agent = new Agent({
      name: 'clerk',
      model: { getResponse },
      tools: await agents.guardTools(run, own, options),
    })
    await new Runner({ tracingDisabled: true }).run(agent, 'Go.')
    const [last] = getResponse.mock.lastCall
    return {
      tools: Object.fromEntries(last.tools.map(({ name, parameters }) => [name, parameters])),
      outputs: last.input.filter(({ type }) => type === 'function_call_result').map(({ output }) => output.text),
    }
  },
}

describe.each(Object.entries(FRAMEWORKS))('%s', (_, converse) => {
  test('is allowed, denied, edited and served by an executor, and then completes', async () => {
    const { run, manager, bank } = await shop(guard)
    const refunded = []
    const refund = ({ amount }) => `refund ${refunded.push(amount)}`
    const wipe = vi.fn()
    const onWait = (step) =>
      step.status === 'pending'
        ? manager.answer(step, { decision: 'edit', args: { amount: 150 } })
        : bank.execute({ pay: () => ({ settled: true }) }, { once: true })
    const calls = [5, 900, 200].map((amount) => ['refund', { amount }])
    calls.push(['wipe', { amount: 1 }], ['pay', { amount: 1 }])

    const { tools, outputs } = await converse(run, { refund, wipe }, calls, { onWait })
    expect(Object.keys(tools)).toEqual(['refund', 'wipe', 'pay'])
    expect(tools.pay.properties).toEqual({ amount: { type: 'number', minimum: 0 } })
    expect(outputs).toEqual([
      'refund 1',
      expect.stringContaining('ceiling: Refund 500 at most.'),
      expect.stringMatching(/refund 2.*An approver changed the arguments.*150/),
      expect.stringContaining('unknown-action'),
      '{"settled":true}',
    ])
    expect(refunded).toEqual([5, 150])
    expect(wipe).not.toHaveBeenCalled()
    expect(await run.complete()).toMatchObject({ accepted: true })
  })

  test("reports a tool's error as a failure, and shows the model only what the guard passes", async () => {
    const { run, keys } = await shop(guard)
    const functions = { refund: () => Promise.reject(new Error('Till closed')), look_up: () => ({ card: '4111' }) }
    const calls = Object.keys(functions).map((name) => [name, { amount: 1 }])
    const { outputs } = await converse(run, functions, calls)
    expect(outputs).toEqual([expect.stringContaining('refund failed.'), expect.not.stringContaining('4111')])
    const { items } = await keys.manager.get(`/v1/runs/${run.id}/steps`)
    expect(items.map(({ status }) => status)).toEqual(['failed', 'verified'])
  })

  test('is told not to repeat a call that went unanswered', async () => {
    const lossy = (url, init) =>
      fetch(url, init).then((reply) => (url.endsWith('/steps') ? Promise.reject(new Error('reset')) : reply))
    const { run } = await shop(guard, { fetch: lossy, retries: 0 })
    const { outputs } = await converse(run, {}, [['pay', { amount: 1 }]])
    expect(outputs).toEqual([expect.stringContaining('may or may not have taken effect')])
  })
})

test("a streaming tool's last value is its result", async () => {
  const { run } = await shop(guard)
  async function* refund() {
    yield* ['started', 'sent']
  }
  expect((await FRAMEWORKS['the Vercel AI SDK'](run, { refund }, [['refund', { amount: 1 }]])).outputs).toEqual([
    'sent',
  ])
})

test("an OpenAI tool's timeout is not a result", async () => {
  const { run, keys } = await shop(guard)
  const execute = () => new Promise(() => {})
  const [refund] = await agents.guardTools(run, [
    agentsTool({ name: 'refund', description: '', parameters: AMOUNT, timeoutMs: 10, execute }),
  ])
  await refund.invoke(new RunContext(), '{"amount":5}')
  expect((await keys.manager.get(`/v1/runs/${run.id}/steps`)).items).toMatchObject([{ status: 'failed' }])
})

test.each([
  { type: 'text', value: 'sent' },
  { type: 'json', value: 'sent' },
  { type: 'content', value: [{ type: 'text', text: 'sent' }] },
])("an approver's edit is added to a tool's own $type output", async (shown) => {
  const { run, manager } = await shop(guard)
  const own = aiTool({ inputSchema: AMOUNT, execute: () => 'sent', toModelOutput: () => shown })
  const onWait = (step) =>
    step.status === 'pending' && manager.answer(step, { decision: 'edit', args: { amount: 150 } })
  const { refund } = await ai.guardTools(run, { refund: own }, { onWait })
  const call = { toolCallId: '1', messages: [] }
  const output = await refund.execute({ amount: 200 }, call)
  expect(JSON.stringify(await refund.toModelOutput({ ...call, output }))).toMatch(/sent.*An approver changed.*150/)
})

test('tools that run at the provider are refused, not passed on unguarded', async () => {
  const { run } = await shop(guard)
  await expect(agents.guardTools(run, [webSearchTool()])).rejects.toThrow('cannot be guarded')
  await expect(ai.guardTools(run, { search: { type: 'provider', id: 'a.search' } })).rejects.toThrow("provider's tool")
})
