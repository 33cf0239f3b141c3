import { expect, test } from 'vitest'
import { openBridge } from '../../src/cli/mcp-bridge'
import { OPENING, shop } from '../sdk/shop'
import { useGuard } from '../support/guard'

const guard = useGuard()

test('a renewal that fails halfway is tried again', async () => {
  let isDown = false
  const flaky = (url, init) => (isDown ? Promise.reject(new Error('down')) : fetch(url, init))
  const { app, agent, bank } = await shop(guard, { fetch: flaky, retries: 0 })
  const bridge = await openBridge({ opener: app, agent, opening: OPENING, renew: true, onOpen() {} })
  const first = agent.run((await bridge.toolbox()).run)
  await first.act('pay', { amount: 1 }, { onWait: () => bank.execute({ pay: () => ({}) }, { once: true }) })
  await first.complete()

  isDown = true
  await expect(bridge.toolbox()).rejects.toThrow('down')
  isDown = false
  expect((await agent.run((await bridge.toolbox()).run).read()).status).toBe('open')
})
