import {
  Agent,
  tool as agentsTool,
  NoopTrace,
  RunContext,
  Runner,
  Span,
  setTracingDisabled,
  Usage,
  webSearchTool,
  withTraceContext,
} from '@openai/agents'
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
  async 'the Vercel AI SDK'(run, functions, calls, { schema = AMOUNT, needsApproval, ...options } = {}) {
    const own = Object.entries(functions).map(([name, execute]) => [
      name,
      aiTool({ inputSchema: schema, needsApproval, execute }),
    ])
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
    const { content } = await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(10) })
    const last = model.doGenerateCalls.at(-1)
    return {
      interrupted: content.some(({ type }) => type === 'tool-approval-request'),
      tools: Object.fromEntries(last.tools.map(({ name, inputSchema }) => [name, inputSchema])),
      outputs: last.prompt
        .filter(({ role }) => role === 'tool')
        .map(({ content: [{ output }] }) => (output.type === 'json' ? JSON.stringify(output.value) : output.value)),
    }
  },

  async 'the OpenAI Agents SDK'(run, functions, calls, { schema = AMOUNT, needsApproval, ...options } = {}) {
    const asks = typeof needsApproval === 'function' ? async (_, input) => needsApproval(input) : needsApproval
    const own = Object.entries(functions).map(([name, execute]) =>
      agentsTool({ name, description: name, parameters: schema, needsApproval: asks, execute }),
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
    const { interruptions } = await new Runner({ tracingDisabled: true }).run(agent, 'Go.')
    const [last] = getResponse.mock.lastCall
    return {
      interrupted: interruptions.length > 0,
      tools: Object.fromEntries(last.tools.map(({ name, parameters }) => [name, parameters])),
      outputs: last.input.filter(({ type }) => type === 'function_call_result').map(({ output }) => output.text),
    }
  },
}

describe.each(Object.entries(FRAMEWORKS))('%s', (_, converse) => {
  test('runs only what the user confirms', async () => {
    const { run } = await shop(guard)
    const cancel = vi.fn(() => 'cancelled')
    const calls = [1, 2].map((amount) => ['cancel', { amount }])
    const { outputs } = await converse(run, { cancel }, calls, { onConfirm: ({ args }) => args.amount === 1 })
    expect(outputs).toEqual([expect.stringContaining('cancelled'), expect.stringContaining('The user declined')])
    expect(cancel.mock.calls.map(([args]) => args)).toEqual([{ amount: 1 }])
  })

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

  /** Calls a `remove` tool of that shape with each input. An approver answers any request with `edit`. */
  async function removing(shape, inputs, { edit, ...options } = {}) {
    const { run, manager, keys } = await shop(guard)
    const ran = []
    const onWait = (step) => step.status === 'pending' && manager.answer(step, { decision: 'edit', args: edit })
    const schema = z.object({ id: z.string(), ...shape })
    const calls = inputs.map((input) => ['remove', { id: 'a', ...input }])
    const shown = await converse(run, { remove: (args) => ran.push(args) }, calls, { schema, onWait, ...options })
    const { items } = await keys.manager.get(`/v1/runs/${run.id}/steps`)
    return { ...shown, ran, judged: items.map(({ args }) => args) }
  }
  const cents = z
    .number()
    .max(500)
    .overwrite((euros) => euros * 100)
  const day = z.string().overwrite((text) => new Date(text))

  test("a schema's default is judged", async () => {
    const { ran, outputs } = await removing({ force: z.boolean().default(true) }, [{}])
    expect([ran, outputs]).toEqual([[], [expect.stringContaining('gently')]])
  })

  test('a transform is judged, and applied once', async () => {
    const id = z.string().overwrite((text) => `${text.replaceAll('#', '')}!`)
    const { ran, judged } = await removing({ id }, [{ id: 'a' }, { id: '#a' }])
    expect([ran, judged]).toEqual([[{ id: 'a!' }], [{ id: 'a!' }, { id: 'a!' }]])
  })

  test('a value that is not JSON is judged by its content, and runs as itself', async () => {
    const to = z.array(z.string()).overwrite((names) => new Set(names))
    const { ran, judged } = await removing({ day, to }, [{ day: '2026-01-02', to: ['ann'] }])
    expect(judged).toEqual([{ id: 'a', day: '2026-01-02T00:00:00.000Z', to: ['ann'] }])
    expect(ran).toEqual([{ id: 'a', day: new Date('2026-01-02'), to: new Set(['ann']) }])
  })

  test("an approver's edit runs as it was written", async () => {
    const edit = { id: 'a', cents: 150 }
    const { ran } = await removing({ cents, note: z.string().default('none') }, [{ cents: 2 }], { edit })
    expect(ran).toEqual([edit])
  })

  test.each([
    ['does not fit', { cents }, { cents: 501 }, []],
    ['would change', { cents, day }, { cents: 1, day: '2026-01-03T00:00:00.000Z' }, []],
    ['keeps', { cents: z.number(), day }, { cents: 1, day: '2026-01-03T00:00:00.000Z' }, [new Date('2026-01-03')]],
  ])('an edit runs only if it can run exactly: one that the schema %s', async (_, shape, edit, days) => {
    const { ran } = await removing(shape, [{ cents: 2, day: '2026-01-02' }], { edit: { id: 'a', ...edit } })
    expect(ran.map((args) => args.day)).toEqual(days)
  })

  test.each(['optional', 'nullish', 'nullable'])("strict mode's null leaves out a field that is %s", async (kind) => {
    const shape = { note: z.string()[kind](), lines: z.array(z.object({ sku: z.string().optional() })) }
    const { ran, judged } = await removing(shape, [{ note: null, lines: [{ sku: null }] }])
    expect([ran, judged]).toEqual(Array(2).fill([{ id: 'a', lines: [{}] }]))
  })

  test('a null that means something is kept, and input that does not parse is not proposed', async () => {
    const { ran, judged, outputs } = await removing({ owner: z.string().nullable() }, [{ owner: null }, { owner: 7 }])
    expect([ran, judged]).toEqual(Array(2).fill([{ id: 'a', owner: null }]))
    expect(outputs[1]).toContain('owner')
  })

  test.each([
    [true, true],
    [({ all }) => all, true],
    [({ all }) => !all, false],
  ])("a tool's own needsApproval sees the parsed args: %s", async (needsApproval, expected) => {
    const { interrupted, ran } = await removing({ all: z.boolean().default(true) }, [{}], { needsApproval })
    expect([interrupted, ran.length]).toEqual([expected, expected ? 0 : 1])
  })

  test('is told not to repeat a call that went unanswered', async () => {
    const lossy = (url, init) =>
      fetch(url, init).then((reply) => (url.endsWith('/steps') ? Promise.reject(new Error('reset')) : reply))
    const { run } = await shop(guard, { fetch: lossy, retries: 0 })
    const { outputs } = await converse(run, {}, [['pay', { amount: 1 }]])
    expect(outputs).toEqual([expect.stringContaining('may or may not have taken effect')])
  })
})

test("an OpenAI tool's error is a failure in a traced run too", async () => {
  const { run, keys } = await shop(guard)
  const execute = () => Promise.reject(new Error('Till closed'))
  const own = agentsTool({ name: 'refund', description: '', parameters: AMOUNT, timeoutMs: 9000, execute })
  const [refund] = await agents.guardTools(run, [own])
  const span = new Span({ traceId: 'trace_1', data: { type: 'function', name: 'refund' } }, undefined)
  await withTraceContext({ trace: new NoopTrace(), span }, () => refund.invoke(new RunContext(), '{"amount":5}'))
  expect((await keys.manager.get(`/v1/runs/${run.id}/steps`)).items).toMatchObject([{ status: 'failed' }])
  expect(span.error).not.toBeNull()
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

test.each([
  ['timeout', { timeoutMs: 10, execute: () => new Promise(() => {}) }],
  ['errorFunction', { errorFunction: () => 'Sorry.', execute: () => Promise.reject(new Error('Till closed')) }],
])("the text of an OpenAI tool's %s is not a result", async (_, options) => {
  const { run, keys } = await shop(guard)
  const [refund] = await agents.guardTools(run, [
    agentsTool({ name: 'refund', description: '', parameters: AMOUNT, ...options }),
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

test('tools whose args the guard cannot know are refused, not passed on unguarded', async () => {
  const { run } = await shop(guard)
  await expect(agents.guardTools(run, [webSearchTool()])).rejects.toThrow('cannot be guarded')
  const own = agentsTool({ name: 'refund', description: '', parameters: AMOUNT, execute: () => 'sent' })
  const wrapped = { ...own, invoke: (...call) => own.invoke(...call) }
  await expect(agents.guardTools(run, [wrapped])).rejects.toThrow('not made by tool()')
  await expect(ai.guardTools(run, { search: { type: 'provider', id: 'a.search' } })).rejects.toThrow("provider's tool")
})
