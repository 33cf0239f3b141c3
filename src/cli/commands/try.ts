import { isObject, parseJson } from '../../base/json'
import { messageOf } from '../../base/problem'
import { PRODUCT } from '../../base/product'
import type { Policy } from '../../policy/compile'
import type { Contract } from '../../policy/contract'
import { httpRequestOf, secretNameOf, targetOf } from '../../policy/executor'
import { defineCommand, Refusal } from '../command'
import { compiledPolicy, POLICY_FILE } from '../policy-file'

export default defineCommand({
  summary: 'Show the request that the guard would send for an action. Nothing is sent',
  args: ['ACTION'],
  options: {
    args: { type: 'string', value: 'JSON', default: '{}', help: "The action's args" },
    input: { type: 'string', value: 'JSON', default: '{}', help: "The run's input, if the executor reads it" },
    policy: { type: 'string', value: 'FILE', default: POLICY_FILE, help: 'The policy' },
    stream: { type: 'string', value: 'NAME', help: 'Needed if several streams have the action' },
  },

  async run(options, [action = '']) {
    const [args, input] = [parseJson(options.args), parseJson(options.input)]
    if (!isObject(args)) throw new Error('--args takes a JSON object.')
    const contract = contractOf(await compiledPolicy(options.policy), action, options.stream)
    const { executor } = contract
    if (executor === 'self' || 'role' in executor)
      throw new Error(`The guard does not perform ${action}, so it sends nothing.`)
    const misfit = contract.args?.(args, 'args')
    if (misfit) throw new Refusal(misfit)

    try {
      const { url, tool = action, header } = targetOf(executor)
      const secret = secretNameOf(targetOf(executor), input)
      const body = JSON.stringify({ method: 'tools/call', params: { name: tool, arguments: args } })
      const request =
        'http' in executor ? httpRequestOf(executor.http, args, input) : { method: 'POST', url, headers: {}, body }
      const headers = {
        ...request.headers,
        ...(secret && { [header?.toLowerCase() ?? 'authorization']: `*** (the secret ${secret})` }),
        'idempotency-key': "(the step's id)",
        'user-agent': `${PRODUCT.name}/${PRODUCT.version}`,
      }
      const head = [`${request.method} ${request.url}`, ...Object.entries(headers).map((pair) => pair.join(': '))]
      return {
        ok: true,
        json: { ...request, headers },
        lines: request.body === undefined ? head : [...head, '', request.body],
      }
    } catch (error) {
      throw new Refusal(messageOf(error))
    }
  },
})

function contractOf(policy: Policy, action: string, stream: string | undefined): Contract {
  const names = stream === undefined ? Object.keys(policy.document.streams) : [stream]
  const [found, other] = names.flatMap((name) => policy.stream(name)?.contract(action) ?? [])
  if (other) throw new Error(`Several streams have ${action}. Choose one with --stream.`)
  if (!found) throw new Error(`${stream ?? 'The policy'} has no action ${action}.`)
  return found
}
