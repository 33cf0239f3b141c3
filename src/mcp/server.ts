import { type CallToolResult, Server, type Tool } from '@modelcontextprotocol/server'
import { isUnanswered, UNANSWERED } from '../api/errors'
import { modelTool, proposalOf } from '../api/model-tool'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { contractName, isWildcard } from '../base/action'
import type { JsonObject } from '../base/json'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { BUILT_INS, follow, type RunAccess } from './built-ins'
import { heartbeat } from './heartbeat'
import { refusal, stepResult } from './results'

export interface Toolbox extends RunAccess {
  /** Those that the caller may propose. */
  readonly contracts: readonly ContractView[]
}

const INSTRUCTIONS =
  'Each call is checked against a contract before it runs. A denial says what failed and what would pass. ' +
  'Some calls wait for a person to approve them. Call interlock_complete when the task is done.'

/** An MCP server whose tools are a run's contracts. The Worker and the stdio bridge both serve this one. */
export function toolServer(toolbox: () => Toolbox | Promise<Toolbox>): Server {
  // The low-level server, because the high-level one would refuse bad args itself, with no verdict and no receipt.
  const server = new Server(PRODUCT, { capabilities: { tools: {} }, instructions: INSTRUCTIONS })
  server.setRequestHandler('tools/list', async () => ({ tools: toolsOf(await toolbox()) }))
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const stopBeating = heartbeat(context)
    try {
      return await callTool(await toolbox(), params.name, (params.arguments ?? {}) as JsonObject)
    } catch (error) {
      return refusal(isUnanswered(error) ? UNANSWERED : messageOf(error))
    } finally {
      stopBeating()
    }
  })
  return server
}

const isGuardExecuted = ({ executor }: ContractView): boolean => executor === 'http' || executor === 'mcp'

function toolsOf({ contracts }: Toolbox): Tool[] {
  const offered = contracts.filter(
    (contract) => isGuardExecuted(contract) && !isWildcard(contract.action) && !BUILT_INS.has(contract.action),
  )
  return [...offered.map(toolOf), ...[...BUILT_INS.values()].map(({ tool }) => tool)]
}

/** Made from the policy alone. Nothing that an upstream says of its own tools reaches the model. */
const toolOf = (contract: ContractView): Tool => ({
  name: contract.action,
  ...modelTool(contract),
  annotations: { readOnlyHint: contract.effect === 'read', destructiveHint: contract.effect === 'irreversible' },
})

/** In seconds. Clients give up after a minute and call again, so before then the model gets a step to wait on. */
const PATIENCE = 45

const isRunning = ({ status }: StepView): boolean => status === 'running'

async function callTool(toolbox: Toolbox, name: string, input: JsonObject): Promise<CallToolResult> {
  const { call, run, contracts } = toolbox
  const names = contracts.map(({ action }) => action)
  const contractOf = (wanted: string): ContractView | undefined =>
    contracts[names.indexOf(contractName(names, wanted) ?? '')]

  const builtIn = BUILT_INS.get(name)
  if (builtIn) {
    const outcome = await builtIn.use(toolbox, input)
    return 'content' in outcome ? outcome : stepResult(outcome.step, contractOf(outcome.step.action))
  }

  const contract = contractOf(name)
  if (contract && !isGuardExecuted(contract)) return refusal(`The guard does not perform ${name}, so it is not a tool.`)
  // A name that is not the caller's is proposed all the same, so that the attempt is receipted and monitors count it.
  const body = { ...proposalOf(name, input), rejoin: true }
  const step = await call('POST /v1/runs/{run}/steps', { params: { run }, query: { wait: 0 }, body })
  return stepResult(isRunning(step) ? await follow(toolbox, step.id, PATIENCE, isRunning) : step, contract)
}
