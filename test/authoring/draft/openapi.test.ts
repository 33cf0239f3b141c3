import { expect, test } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { draftFromOpenApi } from '../../../src/authoring/draft'
import { Policy } from '../../../src/policy/compile'
import { httpRequestOf } from '../../../src/policy/executor'

const json = (schema, type = 'application/json') => ({ required: true, content: { [type]: { schema } } })
const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
const id = { name: 'pet-id', in: 'path', required: true, schema: { type: 'integer', format: 'int64' } }

const SHOP = {
  openapi: '3.0.3',
  servers: [{ url: 'https://{region}.example.com/v1/', variables: { region: { default: 'eu' } } }],
  security: [{ key: [] }],
  components: {
    securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Key' } },
    schemas: {
      Pet: {
        type: 'object',
        required: ['id', 'name'],
        properties: {
          id: { type: 'integer', readOnly: true },
          name: { type: 'string', nullable: true, example: 'Rex' },
          age: { type: 'number', minimum: 0, exclusiveMinimum: true },
          young: { type: 'array', items: ref('Pet') },
        },
      },
    },
  },
  paths: {
    '/pets': {
      get: {
        operationId: 'pets/list',
        summary: 'List pets',
        parameters: [
          { name: 'tag', in: 'query', schema: { type: 'array', items: { type: 'string' } } },
          { name: 'Version', in: 'header', required: true, schema: { enum: ['2'] } },
        ],
      },
      post: { operationId: 'pets/add', requestBody: json(ref('Pet')) },
    },
    '/pets/{pet-id}': {
      parameters: [id],
      put: { operationId: 'either', requestBody: json({ oneOf: [{ type: 'string' }, { type: 'array' }] }) },
      patch: { operationId: 'form', requestBody: json({ properties: { a: {} } }, 'application/x-www-form-urlencoded') },
      delete: {},
      post: { operationId: 'photo', requestBody: json({}, 'image/png') },
    },
    '/broken': { post: { operationId: 'dangling', requestBody: json(ref('None')) } },
  },
}

function lookUp(pointer) {
  const found = pointer
    .split('/')
    .slice(1)
    .reduce((value, key) => value?.[key], SHOP)
  if (!found) throw new Error(`${pointer} is not there`)
  return found
}

const draft = (options = {}, document = SHOP) => draftFromOpenApi(document, lookUp, { secret: 'shop', ...options })
const stream = new Policy(checkPolicy(draft().policy).document).stream('tools')
const request = (action, args) => httpRequestOf(stream.contract(action).executor.http, args, {})

test('a GET is a read and the rest ask, with no finding, and what cannot be converted is named', () => {
  const { policy, contracts, skipped } = draft()
  expect([contracts, checkPolicy(policy).findings]).toEqual([5, []])
  expect(skipped).toEqual([expect.stringMatching(/^photo: .*image\/png/), expect.stringMatching(/^dangling: .*None/)])
  expect(stream.document.contracts).toMatchObject({
    pets_list: { effect: 'read', description: 'List pets', executor: { http: { secret: 'shop', header: 'X-Key' } } },
    pets_add: { effect: 'irreversible', ask: true },
  })
})

test('parameters and bodies go where the document puts them', () => {
  expect(request('pets_list', { tag: ['a', 'b'] })).toEqual({
    method: 'GET',
    url: 'https://eu.example.com/v1/pets?tag=a&tag=b',
    headers: { version: '2' },
  })
  expect(request('pets_add', { name: 'Rex' }).body).toBe('{"name":"Rex"}')
  expect(request('either', { 'pet-id': 7, body: [1] })).toMatchObject({
    url: expect.stringMatching(/pets\/7$/),
    body: '[1]',
  })
  expect(request('form', { 'pet-id': 7, a: { b: 1 } }).body).toBe('a[b]=1')
})

test("a schema is self-contained, recursive ones too, and keeps 3.0's meaning", () => {
  const fits = (args) => stream.contract('pets_add').args(args, 'args') === undefined
  const nested = (age) => ({ name: null, young: [{ name: 'a', young: [{ name: 'b', young: [{ name: 'c', age }] }] }] })
  expect([nested(1), nested(0), { name: 'a', id: 1 }, {}].map(fits)).toEqual([true, false, false, false])
})

test('operations can be chosen, and a mistake is named', () => {
  expect(draft({ operations: ['pets/add'] }).contracts).toBe(1)
  expect(() => draft({ operations: ['pets/ad'] })).toThrow('no operation pets/ad')
  expect(() => draft({}, { swagger: '2.0' })).toThrow('OpenAPI 3.0 or 3.1')
  expect(() => draft({}, { ...SHOP, servers: [{ url: '/v1' }] })).toThrow('--base-url')
  expect(draft({ baseUrl: 'https://shop.example.com' }, { ...SHOP, servers: [] }).contracts).toBe(5)
})
