import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { checkPolicy } from '../../../src/authoring/check'
import { Policy } from '../../../src/policy/compile'
import { errorsIn, withContract, withStream } from './policies'

const CLEAN = withStream(`phases: [open, paid]
supervisors: [lead]
budgets: [{ id: daily, actions: [pay], sum: args.amount, max: 10000, per: stream, window: 24h }]
done: [{ id: paid, action: pay, that: result.ok }]
screen: { patterns: ['^x+$'], on: [args] }
contracts:
  get: { effect: read, executor: { role: bank }, learn: { payees: result.payees } }
  pay:
    effect: irreversible
    description: |
      Pays once.
      No more.
    executor: { http: { url: 'https://bank.example.com/pay' } }
    from: open
    to: paid
    args: { type: object, required: [amount], properties: { amount: { type: number } } }
    require:
      - id: known
        that: args.to in facts.payees || said(args.to)
        message: '{{ args.to }} is new.'
      - { id: small, that: args.amount <= 1000, else: ask }`)
const DOCUMENT = parse(CLEAN)

test.each([
  ['clean YAML', CLEAN],
  ['a byte order mark', `\ufeff${CLEAN}`],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  [
    'comments',
    `# Payments\n${CLEAN.replace('from: open', 'from: open # first').replace('said(args.to)', "said(args.to) # it's fine")}# end`,
  ],
  ['document markers', `%YAML 1.1\n---\n${CLEAN}...\n`],
  ['a trailing marker', `---\n${CLEAN}---\n`],
  ['JSON', JSON.stringify(DOCUMENT)],
  ['JSON with tabs, CRLF and a mark', `\ufeff${JSON.stringify(DOCUMENT, null, '\t').replaceAll('\n', '\r\n')}`],
])('%s gives what the author wrote, and no finding', (_, source) => {
  expect(checkPolicy(source)).toStrictEqual({ document: DOCUMENT, findings: [] })
})

test.each([
  ['Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
  ['no-break space', CLEAN.replace('version: 1', 'version:\u00a01')],
  ['Remove the quotes', CLEAN.replace('version: 1', 'version: "1"')],
])('a pasted file is refused with its cause: %s', (cause, source) => {
  expect(checkPolicy(source).findings[0].fix).toContain(cause)
})

test('anchors and merge keys are written out, and a key of its own wins', () => {
  const source = withStream(`contracts:
  a: &base { effect: read, timeout: 1m, readers: &who [bank] }
  b: { timeout: 2m, <<: [*base, { timeout: 3m, ask: true }] }
  c: { effect: read, readers: *who }`)
  const { b, c } = checkPolicy(source).document.streams.s.contracts
  expect(b).toEqual({ effect: 'read', timeout: '2m', readers: ['bank'], ask: true })
  expect(c.readers).toEqual(['bank'])
})

test('all mistakes come back together, in order, each at its own line', () => {
  const source = withStream(`contracts:
  a:
    effect: reed
    require:
      - 7
      - id: r
        that: args.n >
  b:
    effect: irreversible
    executor: { role: bnak }
    once: !x
  c: { effect: irreversible }`)
  expect(
    errorsIn(source).map(({ code, path, line }) => [code, path.replace('streams.s.contracts.', ''), line]),
  ).toEqual([
    ['bad-value', 'a.effect', 10],
    ['bad-value', 'a.require.0', 12],
    ['cel-syntax', 'a.require.1.that', 14],
    ['unknown-role', 'b.executor.role', 17],
    ['unknown-tag', 'b.once', 18],
    ['no-human-path', 'c.effect', 19],
  ])
})

test.each([
  "require: [{ id: never, that: 'false' }]",
  "require: [{ id: always, that: 'false', else: ask }]",
  'require: [{ id: broken, that: args.missing > 1 }]',
  "require: [{ id: broken, that: '1 / 0 > 1' }]",
  'require: [{ id: odd, that: args.n }]\nargs: { properties: { n: { type: number } } }',
  'require: [{ id: odd, that: args.n > 1 }]\nargs: { properties: { n: { type: string } } }',
  'require: [{ id: quoted, that: "strings.quote(args.s) != \'\' && now > timestamp(0) && grant == null" }]',
  "require: [{ id: first, that: \"count('get') == 0 || last('get').result.ok\" }]",
  'require: [{ id: shadow, that: "args.l.all(result, result.ok) && args.l.exists(facts, facts.x) && args.l.all(phase, phase == \'a\')" }]',
])('a terse contract is accepted: %s', (keys) => {
  expect(errorsIn(withContract(keys))).toEqual([])
})

test('loopback is refused unless the operator admits it', () => {
  const source = withContract("executor: { http: { url: 'http://127.0.0.1:9/x' } }")
  expect(errorsIn(source)).toMatchObject([{ code: 'bad-url' }])
  expect(errorsIn(source, { allowLoopback: true })).toEqual([])
})

test('a finding shows neither control characters nor a pasted secret', () => {
  const source = withContract(`"\\e[2J": 1\nexecutor: { mcp: { url: 'https://a.example.com', secret: 'whsec_abc' } }`)
  const text = errorsIn(source)
    .flatMap(({ path, message, fix }) => [path, message, fix])
    .join()
  expect(text).toContain('\\u{1b}[2J')
  expect(text).not.toMatch(/\p{Cc}|whsec_abc/u)
})

test('whatever is changed in a policy, it is refused for a cause or it compiles', () => {
  const pathsIn = (value, path = []) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
      : []
  const replacement = fc.oneof(
    fc.constantFrom(undefined, null, {}, [], 'constructor', 'toString', ['get'], 'pay', 0),
    fc.jsonValue({ maxDepth: 2 }),
  )
  fc.assert(
    fc.property(fc.constantFrom(...pathsIn(DOCUMENT)), replacement, (path, value) => {
      const changed = structuredClone(DOCUMENT)
      path.slice(0, -1).reduce((parent, key) => parent[key], changed)[path.at(-1)] = value
      const { document, findings } = checkPolicy(stringify(changed))
      expect(findings.map(({ code }) => code)).not.toContain('check-failed')
      expect(document === undefined).toBe(findings.some(({ severity }) => severity === 'error'))
      for (const [name, { contracts }] of Object.entries(document?.streams ?? {})) {
        for (const action of Object.keys(contracts)) new Policy(document).stream(name).contract(action)
      }
    }),
    { seed: 2, numRuns: 300 },
  )
})
