import type { CallToolResult, Tool } from '@modelcontextprotocol/server'
import { z } from 'zod'
import type { CallRoute } from '../api/call'
import { isUnderWay } from '../api/explain'
import { completion } from '../api/runs'
import type { StepView } from '../api/steps'
import { SECOND } from '../base/duration'
import { refusal, text, WAIT } from './results'

/** The run that an MCP request acts in, as its caller. */
export interface RunAccess {
  readonly call: CallRoute
  readonly run: string
}

interface BuiltIn {
  readonly tool: Tool
  use(access: RunAccess, input: unknown): Promise<CallToolResult | { step: StepView }>
}

function builtIn<Input>(
  tool: Omit<Tool, 'inputSchema'>,
  schema: z.ZodType<Input>,
  use: (access: RunAccess, input: Input) => ReturnType<BuiltIn['use']>,
): BuiltIn {
  return {
    tool: { ...tool, inputSchema: z.toJSONSchema(schema, { io: 'input' }) as Tool['inputSchema'] },
    async use(access, input) {
      const parsed = schema.safeParse(input)
      return parsed.success ? use(access, parsed.data) : refusal(z.prettifyError(parsed.error))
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
  async (access, { step, seconds }) => ({ step: await follow(access, step, seconds, isUnderWay) }),
)

/** Gives a step, or the approver's edit of it, once it no longer `waits` or the time is up. */
export async function follow(
  { call, run }: RunAccess,
  id: string,
  seconds: number,
  waits: (step: StepView) => boolean,
): Promise<StepView> {
  const deadline = Date.now() + seconds * SECOND
  const read = (step: string, query = {}): Promise<StepView> =>
    call('GET /v1/runs/{run}/steps/{step}', { params: { run, step }, query })
  let step = await read(id)
  while (step.replaced_by || waits(step)) {
    const { replaced_by: edited, status } = step
    const left = Math.max(0, deadline - Date.now()) / SECOND
    step = await (edited ? read(edited) : read(step.id, { wait: left, status }))
    if (!edited && step.status === status) break
  }
  return step
}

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
