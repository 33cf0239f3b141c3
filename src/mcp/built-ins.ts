import type { CallToolResult, Tool } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { isUnderWay } from '../api/explain'
import { completion } from '../api/runs'
import type { StepView } from '../api/steps'
import { refusal, text, WAIT } from './results'
import { follow, readStep, type Toolbox } from './toolbox'

interface BuiltIn {
  readonly tool: Tool
  use(toolbox: Toolbox, input: unknown): Promise<CallToolResult | { step: StepView }>
}

function builtIn<Input>(
  tool: Omit<Tool, 'inputSchema'>,
  schema: z.ZodType<Input>,
  use: (toolbox: Toolbox, input: Input) => ReturnType<BuiltIn['use']>,
): BuiltIn {
  return {
    tool: { ...tool, inputSchema: z.toJSONSchema(schema, { io: 'input' }) as Tool['inputSchema'] },
    async use(toolbox, input) {
      const parsed = schema.safeParse(input)
      return parsed.success ? use(toolbox, parsed.data) : refusal(z.prettifyError(parsed.error))
    },
  }
}

const stepId = z.string().min(1).max(64).describe("The step's id.")

const wait = builtIn(
  {
    name: WAIT,
    description: 'Wait for a step that is running, or needs approval or verification, and get its result.',
    annotations: { readOnlyHint: true },
  },
  z.strictObject({ step: stepId, seconds: z.number().min(0).max(50).default(25).describe('How long to wait.') }),
  async (toolbox, { step, seconds }) => ({
    step: await follow(toolbox, await readStep(toolbox, step), seconds, isUnderWay),
  }),
)

const cancel = builtIn(
  { name: 'interlock_cancel', description: 'Withdraw a step that is still waiting, so that it never runs.' },
  z.strictObject({ step: stepId }),
  async ({ call, run }, { step }) => {
    const { action } = await call('POST /v1/runs/{run}/steps/{step}/cancel', { params: { run, step } })
    return { content: [text(`${action} was withdrawn, and will not run.`)] }
  },
)

const complete = builtIn(
  {
    name: 'interlock_complete',
    description:
      'Call this when the task is done. It is accepted only on evidence, and a refusal lists what is missing.',
  },
  completion,
  async ({ call, run }, body) => {
    const reply = await call('POST /v1/runs/{run}/complete', { params: { run }, body })
    const missing = reply.missing.map(({ rule, message }) => `- ${rule}: ${message}`)
    const summary = reply.accepted ? 'The run is complete.' : ['The run is not complete.', ...missing].join('\n')
    return { content: [text(summary)], structuredContent: reply, isError: !reply.accepted }
  },
)

export const BUILT_INS: ReadonlyMap<string, BuiltIn> = new Map(
  [wait, cancel, complete].map((each) => [each.tool.name, each]),
)
