import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { draftPolicy as draft } from '../../../src/authoring/draft'

const draftPolicy = (list, options?) => draft(list, options).policy

const schema = { type: 'object', properties: { to: { type: 'string' } }, required: ['to'] }
const tool = { name: 'send', description: 'Sends it.' }

function contractsOf(source, stream = 'tools') {
  const { document, findings } = checkPolicy(source)
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([])
  return document.streams[stream].contracts
}

test.each([
  ['an MCP result', { tools: [{ ...tool, inputSchema: schema, annotations: { readOnlyHint: true } }] }],
  ['a JSON-RPC reply', { jsonrpc: '2.0', id: 1, result: { tools: [{ ...tool, inputSchema: schema }] } }],
  ['OpenAI chat tools', [{ type: 'function', function: { ...tool, parameters: schema } }]],
  [
    'OpenAI Responses tools',
    { tools: [{ type: 'function', ...tool, parameters: schema, strict: true }, { type: 'web_search' }] },
  ],
  ['bare functions', [{ ...tool, parameters: schema, side_effect: false }]],
])('%s becomes a contract that asks', (_, list) => {
  const source = draftPolicy(list)
  expect(contractsOf(source)).toEqual({
    send: { effect: 'irreversible', ask: true, description: 'Sends it.', args: schema },
  })
  expect(checkPolicy(source).findings).toEqual([])
})

test('keywords that are not enforced are dropped, each with a comment', () => {
  const properties = {
    id: { type: 'integer', format: 'int64', 'x-order': 1 },
    format: { type: 'string', pattern: '(?!a)', maxLength: 9 },
  }
  const source = draftPolicy([
    { name: 'put', inputSchema: { $schema: 'http://json-schema.org/draft-07/schema#', properties } },
  ])
  expect(contractsOf(source).put.args).toEqual({
    properties: { id: { type: 'integer' }, format: { type: 'string', maxLength: 9 } },
  })
  for (const path of ['id.format', 'id.x-order', 'format.pattern'])
    expect(source).toMatch(new RegExp(`# Left out.*args.properties.${path}\n`))
})

test('a schema that cannot be used is left out with its cause, and the others stay', () => {
  const source = draftPolicy([
    { name: 'a', inputSchema: { $ref: '#/nowhere' } },
    { name: 'b', inputSchema: schema },
  ])
  expect(contractsOf(source)).toEqual({
    a: { effect: 'irreversible', ask: true },
    b: { effect: 'irreversible', ask: true, args: schema },
  })
  expect(source).toMatch(/# Its schema was left out.*nowhere/)
})

test('a name that an action cannot have is changed, and the executor keeps the original', () => {
  const mcp = { url: 'https://tools.example.com/mcp', secret: 'token' }
  const contracts = contractsOf(
    draftPolicy([{ name: 'files/read' }, { name: 'files_read' }], { stream: 'ops', mcp }),
    'ops',
  )
  expect(contracts.files_read_2.executor).toEqual({ mcp: { ...mcp, tool: 'files/read' } })
  expect(contracts.files_read.executor).toEqual({ mcp })
})

test('a key that is too long for one line only once it is escaped is kept', () => {
  const args = { properties: { [`a${'\ufe00'.repeat(110)}`]: { type: 'string' } } }
  expect(contractsOf(draftPolicy([{ name: 'put', inputSchema: args }])).put.args).toEqual(args)
})

test("a tool's text stays text, wherever it lands", () => {
  const piece = fc.constantFrom(
    '\n',
    '\r',
    '\u2028',
    '\u0085',
    '\u001b',
    '\0',
    '\t',
    '\ufeff',
    ' ',
    '#',
    ': ',
    '"',
    "'",
    '---',
    '<<',
    'ask: false',
    'é',
    '*a',
    '!x',
    '010',
    'null',
  )
  const text = fc.array(piece, { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(''))
  fc.assert(
    fc.property(text, text, text, (name, description, key) => {
      const args = { properties: { [key]: { description } } }
      const source = draftPolicy([{ name, description, inputSchema: { ...args, [key]: 1 } }, { type: key }])
      expect(Object.values(contractsOf(source))).toEqual([{ effect: 'irreversible', ask: true, description, args }])
      expect(source).not.toMatch(/(?!\n)[\p{Cc}\p{Cf}]/u)
    }),
    { seed: 7, numRuns: 200 },
  )
})

test.each([
  [{ models: [] }, {}, 'Expected a list of tools'],
  [[], {}, 'holds no tool'],
  [[tool], { stream: 'two words' }, 'Expected a name'],
  [[tool], { mcp: { url: 'http://tools.example.com' } }, 'https://'],
])('%j with %j is refused', (list, options, cause) => {
  expect(() => draftPolicy(list, options)).toThrow(cause)
})

test('an odd tool is named and skipped, and the rest are drafted', () => {
  const { policy, skipped } = draft([tool, { description: 'x' }, tool, 7])
  expect(Object.keys(contractsOf(policy))).toEqual([tool.name])
  expect(skipped).toEqual([
    'tool 2: it has no `name`',
    `tool 3: an earlier one is called ${tool.name} too`,
    'tool 4: it has no `name`',
  ])
})

test('a tool that the guard offers gets a name that model APIs take', () => {
  const contracts = contractsOf(draftPolicy([{ name: 'files:read.v2' }], { mcp: { url: 'https://tools.example.com' } }))
  expect(contracts).toMatchObject({ files_read_v2: { executor: { mcp: { tool: 'files:read.v2' } } } })
})
