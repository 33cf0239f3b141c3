import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  McpServer,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server'
import { declaresTasksExtension, TasksExtension } from '@modelcontextprotocol/server/ext/tasks'
import { isUnanswered, UNANSWERED } from '../api/errors'
import { isUnderWay } from '../api/explain'
import { modelTool, proposalOf } from '../api/model-tool'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { isWildcard } from '../base/action'
import { isObject, type Json, type JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { BUILT_INS } from './built-ins'
import { heartbeat } from './heartbeat'
import { refusal, stepResult } from './results'
import { stepsAsTasks, taskOf } from './tasks'
import { contractOf, follow, readStep, type Toolbox } from './toolbox'

const INSTRUCTIONS =
  'Each call is checked against a contract before it runs. A denial says what failed and what would pass. ' +
  'Some calls wait for a person to approve them. Call interlock_complete when the task is done.'

/** An MCP server whose tools are a run's contracts. The Worker and the stdio bridge both serve this one. */
export function toolServer(toolbox: () => Toolbox | Promise<Toolbox>): McpServer {
  const mcp = new McpServer(PRODUCT, {
    instructions: INSTRUCTIONS,
    extensions: [new TasksExtension(stepsAsTasks(toolbox))],
  })
  // The low-level handlers, because the high-level ones would refuse bad args themselves, with no verdict and no receipt.
  const { server } = mcp
  server.registerCapabilities({ tools: {} })
  server.setRequestHandler('tools/list', async () => ({ tools: toolsOf(await toolbox()) }))
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const stopBeating = heartbeat(context)
    try {
      return await callTool(await toolbox(), params.name, (params.arguments ?? {}) as JsonObject, context)
    } catch (error) {
      return refusal(isUnanswered(error) ? UNANSWERED : messageOf(error))
    } finally {
      stopBeating()
    }
  })
  return mcp
}

const isGuardExecuted = ({ executor }: ContractView): boolean => executor === 'http' || executor === 'mcp'

function toolsOf(toolbox: Toolbox): Tool[] {
  const remote = toolbox.contracts.filter((contract) => isGuardExecuted(contract) && !isWildcard(contract.action))
  // A local server already runs as the user, so its own words fill in what the policy leaves out.
  const local = (toolbox.local?.tools ?? []).flatMap(({ name, description = null, inputSchema }) => {
    const contract = contractOf(toolbox, name)
    if (!contract || isGuardExecuted(contract)) return []
    const args = contract.args === true ? (inputSchema as Json) : contract.args
    return { ...contract, action: name, description: contract.description ?? description, args }
  })
  const offered = [...remote, ...local].filter(({ action }) => !BUILT_INS.has(action))
  return [...offered.map(toolOf), ...[...BUILT_INS.values()].map(({ tool }) => tool)]
}

/** Nothing that a remote upstream says of its own tools reaches the model. */
const toolOf = (contract: ContractView): Tool => ({
  name: contract.action,
  ...modelTool(contract),
  annotations: { readOnlyHint: contract.effect === 'read', destructiveHint: contract.effect === 'irreversible' },
})

/** In seconds. Clients give up after a minute and call again, so before then the model gets a step to wait on. */
const PATIENCE = 45

const isRunning = ({ status }: StepView): boolean => status === 'running'

async function callTool(
  toolbox: Toolbox,
  name: string,
  input: JsonObject,
  context: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const { call, run, local } = toolbox
  const resultOf = (step: StepView): CallToolResult => stepResult(step, contractOf(toolbox, step.action))

  const builtIn = BUILT_INS.get(name)
  if (builtIn) {
    const outcome = await builtIn.use(toolbox, input)
    return 'content' in outcome ? outcome : resultOf(outcome.step)
  }

  // The retry after a link. The state needs no signature: it gives no more than `interlock_wait` would.
  const linked = context.mcpReq.requestState<string>()
  if (linked) {
    const response = context.mcpReq.inputResponses?.approval
    const seconds = isObject(response) && response.action === 'accept' ? PATIENCE : 0
    return resultOf(await follow(toolbox, await readStep(toolbox, linked), seconds, isUnderWay))
  }

  const contract = contractOf(toolbox, name)
  if (contract && !isGuardExecuted(contract) && !local?.tools.some((tool) => tool.name === name))
    return refusal(`The guard does not perform ${name}, so it is not a tool.`)
  // A name that is not the caller's is proposed all the same, so that the attempt is receipted and monitors count it.
  // With `tool_call` only a claim starts a step, so a repeat can rejoin one that this process is performing.
  const body = { ...proposalOf(name, input), rejoin: true, tool_call: local && crypto.randomUUID() }
  const proposed = await call('POST /v1/runs/{run}/steps', { params: { run }, query: { wait: 0 }, body })
  const step = await follow(toolbox, proposed, PATIENCE, isRunning)
  if (isUnderWay(step) && declaresTasksExtension(context)) return { resultType: 'task', content: [], ...taskOf(step) }
  return step.awaits?.includes('approval') && opensLinks(context) ? linkTo(toolbox, step) : resultOf(step)
}

function opensLinks({ mcpReq: { envelope = {} } }: ServerContext): boolean {
  const declared: ClientCapabilities | undefined = Reflect.get(envelope, CLIENT_CAPABILITIES_META_KEY)
  return declared?.elicitation?.url !== undefined
}

/** Accepting this is consent to open the page, where only an approver who signs in can answer. */
function linkTo({ origin }: Toolbox, { id, run, action }: StepView): InputRequiredResult {
  const message = `${action} needs approval. An approver can answer on this page.`
  const approval = inputRequired.elicitUrl({ message, url: `${origin}/console/runs/${run}/steps/${id}` })
  return inputRequired({ inputRequests: { approval }, requestState: id })
}
