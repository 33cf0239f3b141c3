import { Client, InMemoryTransport } from '@modelcontextprotocol/client'
import { expect, test } from 'vitest'
import { toolServer } from '../../src/mcp/server'

const text = (value) => ({ type: 'text', text: value })
const step = { id: 's1', action: 'pay', verdict: 'allow', reasons: [], receipt: 'r' }

/** Calls `pay` through a server whose API always answers with this step. */
async function pay(answer) {
  const calls = []
  const call = async (_, parts) => calls.push(parts) && { ...step, ...answer }
  const [near, far] = InMemoryTransport.createLinkedPair()
  await toolServer(() => ({ call, run: 'run', contracts: [{ action: 'pay', executor: 'mcp' }] })).connect(far)
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(near)
  return { calls, ...(await client.callTool({ name: 'pay', arguments: { amount: 900 } })) }
}

test('a slow call is answered within a minute with the step to wait on, and asks to rejoin its repeat', async () => {
  const { calls, isError, structuredContent } = await pay({ status: 'running' })
  expect([isError, structuredContent.message]).toEqual([undefined, expect.stringContaining('interlock_wait')])
  expect(calls[0].body.rejoin).toBe(true)
  expect(calls.reduce((seconds, { query }) => seconds + (query?.wait ?? 0), 0)).toBeLessThan(50)
})

test('text and images beside a structured result pass through', async () => {
  const content = [text('A chart.'), { type: 'image', data: 'AAAA', mimeType: 'image/png' }]
  expect(await pay({ status: 'verified', result: { paid: 1 }, content })).toMatchObject({
    content,
    structuredContent: { paid: 1 },
  })
})

test.each(['verified', 'failed'])("an approver's edit is in the structured content of a %s step", async (status) => {
  const { structuredContent } = await pay({ status, result: { ok: true }, replaces: 's0', args: { amount: 100 } })
  expect(structuredContent.interlock_notice).toContain('{"amount":100}')
})
