import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'

const trying = (action, args) =>
  interlock([
    'try',
    action,
    '--policy',
    'examples/support-desk',
    '--args',
    JSON.stringify(args),
    '--input',
    '{"shop":"acme"}',
  ])

test('try shows the request with its secret masked, or why there is none', async () => {
  const { code, stdout } = await trying('refund', { charge: 'ch 1', cents: 5 })
  expect([code, stdout.trim().split('\n')]).toEqual([
    0,
    [
      'POST https://payments.example.com/v1/charges/ch%201/refunds',
      'content-type: application/x-www-form-urlencoded',
      'authorization: *** (the secret shop-acme)',
      "idempotency-key: (the step's id)",
      expect.stringMatching(/^user-agent: interlock/),
      '',
      'amount=5&metadata[source]=support',
    ],
  ])
  expect(await trying('refund', { charge: '..', cents: 5 })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('args.charge'),
  })
})

test('draft reads OpenAPI 3.1 as YAML that Windows saved, and names what it leaves out', async () => {
  const file = join(tempFolder(), 'api.yaml')
  const yaml = `openapi: 3.1.0
servers: [{ url: "https://api.example.com" }]
components:
  parameters:
    day: { name: day, in: query, schema: { type: [string, "null"], enum: [2026-01-01, null] } }
paths:
  /days:
    get: { operationId: list, parameters: [{ $ref: "#/components/parameters/day" }] }
    put: { operationId: far, requestBody: { $ref: "other.yaml#/body" } }
    post: { operationId: lost, requestBody: { $ref: "#/none" } }
`
  writeFileSync(file, `\uFEFF${yaml.replaceAll('\n', '\r\n')}`)
  const { code, stdout, stderr } = await interlock(['draft', '--openapi', file])
  expect([code, stderr.match(/Left out: \w+/g)]).toEqual([0, ['Left out: far', 'Left out: lost']])
  expect(stdout).toContain('https://api.example.com/days{?day}')
  expect(stdout).toContain('enum: [2026-01-01, null]')
})
