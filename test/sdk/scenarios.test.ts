import { expect, test } from 'vitest'
import { policy, principals, scenarios } from '../../clients/scenarios.json'
import { explain, Interlock, NotPerformed } from '../../src/sdk'
import { useGuard } from '../support/guard'

const guard = useGuard()
const cast = Object.fromEntries(Object.entries(principals).map(([id, kind]) => [id, [kind, id]]))

function through({ loses = [], answers, retries }) {
  const toLose = new Set(loses)
  async function unreliable(url, init) {
    if (answers) return Response.json(answers)
    const reply = await fetch(url, init)
    if (toLose.delete(url.slice(url.lastIndexOf('/')))) throw new Error('reset')
    return reply
  }
  return { fetch: unreliable, retries }
}

test.each(scenarios)('$name', async ({ calls, network = {}, ...expected }) => {
  const keys = await guard.tenant(policy, cast)
  const as = (id, options = {}) => new Interlock({ url: guard.url, key: keys[id].key, ...options })
  const run = (await as('app').open({ stream: 'shop', participants: ['agent'] })).as(as('agent', through(network)))
  const performed = []
  const doing =
    ({ returns, throws, refuses }) =>
    ({ amount }) => {
      performed.push(amount)
      if (throws || refuses) throw throws ? new Error(throws) : new NotPerformed(refuses)
      return returns
    }

  for (const { action, args, does = { returns: 'done' }, meanwhile = {}, confirms, ...call } of calls) {
    async function onWait(step) {
      const { answer, executes, verifies, throws } = meanwhile[step.status] ?? {}
      if (throws) throw new Error(throws)
      if (answer) await as('manager').answer(step, answer)
      if (executes) await as('bank').execute({ pay: doing(executes) }, { once: true, onError() {} })
      if (verifies) await as('checker').verify(() => verifies, { once: true })
    }
    const options = {
      perform: doing(does),
      onWait,
      onConfirm: () => confirms,
      wait: call.wait,
      toolCall: call.tool_call,
    }
    const { text = '', ...outcome } = await run.act(action, args, options).then(
      (step) => ({ ...step, text: explain(step) }),
      ({ code, message }) => ({ code, thrown: message }),
    )
    const { text: part = '', ...fields } = call.expect
    for (const [name, value] of Object.entries(fields)) expect(outcome[name]).toEqual(value)
    expect(text).toContain(part)
  }
  const { items } = await keys.manager.get(`/v1/runs/${run.id}/steps`)
  expect([performed, items.map(({ status }) => status)]).toEqual([expected.performed, expected.steps])
})
