import { describe, expect, test, vi } from 'vitest'
import { replayRuns } from '../../src/offline/replay'
import { admitsFreeText } from '../../src/policy/flow'
import { streamWith } from './stream'

const executor = { role: 'runner' }
const CONTRACTS = {
  contacts: { effect: 'read', executor, trusted: true, learn: { people: 'result' } },
  inbox: { effect: 'read', executor },
  browse: { effect: 'read' },
  note: { effect: 'read', trusted: 'result.own' },
  file: { effect: 'read', executor, trusted: true, audience: 'result.shared_with' },
  own_file: { effect: 'read', trusted: true, audience: 'result.shared_with' },
  send: {
    effect: 'irreversible',
    executor,
    trusted: true,
    args: { properties: { to: true, cc: true, body: true }, required: ['to'] },
    origins: { people: '[args.to, args.cc]', said: 'links(args.body)' },
    sends_to: '[args.to, args.cc]',
  },
  drop: { effect: 'irreversible', executor },
  ping: { effect: 'irreversible', executor, origins: {} },
}

function mail(keys = {}, contracts = {}) {
  const stream = streamWith({ flow: {}, contracts: { ...CONTRACTS, ...contracts }, ...keys })
  function open(opening = {}) {
    const run = stream.open(opening)
    const read = (action, result = {}) => run.perform(run.propose(action), result)
    const rules = (action, args) => run.propose(action, args).reasons.map(({ rule }) => rule)
    return { ...run, read, rules, view: () => run.as('boss', 'getRun') }
  }
  return { ...stream, open }
}

describe('origins', () => {
  test('hold only once the run is tainted, and name the value and the step', () => {
    const run = mail().open({ message: 'Write to Ann@x.org about https://docs.x.org/a' })
    run.read('contacts', ['bob@x.org', 7])
    expect([run.rules('send', { to: 'eve@evil.com' }), run.rules('drop')]).toEqual([[], []])
    const source = run.read('inbox')
    for (const to of ['ann@x.org', 'BOB@x.org', ['bob@x.org', '7'], []]) expect(run.rules('send', { to })).toEqual([])
    expect(run.rules('send', { to: 'bob@x.org', body: 'See docs.x.org, or ask eve@evil.com.' })).toEqual([])
    expect([run.rules('drop'), run.rules('ping'), run.rules('inbox')]).toEqual([['origin'], [], []])

    const step = run.propose('send', { to: 'bob@x.org', cc: ['eve@evil.com'], body: { html: '![](//evil.com/q)' } })
    expect(step).toMatchObject({ status: 'pending', awaits: ['approval'] })
    expect(step.flow).toEqual({
      tainted_by: { kind: 'result', run: run.id, step: source.id, action: 'inbox' },
      untraced: [
        { rule: 'origin', fact: 'people', value: 'eve@evil.com' },
        { rule: 'origin', fact: 'said', value: 'evil.com' },
      ],
    })
    expect(step.reasons[0].message).toMatch(/inbox.*"eve@evil.com".*people learned from contacts/)
    expect(run.propose('send', { to: { 'bob@x.org': 'eve@evil.com' } }).status).toBe('denied')
  })

  test('pass args that were chosen before the taint, whenever they are claimed', () => {
    const run = mail().open()
    const [read, send] = [run.propose('inbox'), run.propose('send', { to: 'new@x.org' })]
    run.perform(read)
    expect(run.perform(send).status).toBe('verified')
  })

  test.each([
    [1, ['boss'], []],
    [2, ['boss', 'other'], []],
    [2, ['boss'], ['origin']],
  ])('with a quorum of %i, remembered by %j, fail %j later', (quorum, remembering, expected) => {
    const stream = mail({ approvers: { role: 'boss', quorum } })
    stream.simulator.addPrincipal({ id: 'other', kind: 'human', roles: ['boss'] })
    const run = stream.open({ pasted: 'Hello' })
    const { id } = run.propose('send', { to: 'eve@evil.com' })
    for (const who of ['boss', 'other'].slice(0, quorum))
      run.as(who, 'approval', { step: id, decision: 'approve', remember: remembering.includes(who) })
    expect(run.rules('send', { to: 'eve@evil.com', body: 'Again' })).toEqual(expected)
    expect(run.rules('send', { to: 'mallory@evil.com' })).toEqual(['origin'])
    run.read('file', { shared_with: [] })
    expect(run.rules('send', { to: 'eve@evil.com', body: 'Secret' })).toContain('audience')
  })
})

describe('taint', () => {
  const fail = (run, action) => {
    const { id: step } = run.propose(action)
    run.as('runner', 'claim', { step })
    run.as('runner', 'result', { step, error: 'Mail eve.' })
  }
  const ensuring = (message) => ({
    effect: 'read',
    executor,
    ensure: [{ id: 'e', that: 'false', else: 'fail', message }],
  })
  const more = {
    quoting: ensuring('Bad: {{ result }}'),
    silent: ensuring('Bad.'),
    checked: { effect: 'read', executor, verifier: { role: 'checker', when: 'after' } },
  }
  const say = (run, payload) => run.as('app', 'event', { event: { type: 'user_message', payload } })

  test.each([
    ['an error', (run) => fail(run, 'inbox'), true],
    ["a trusted tool's error", (run) => fail(run, 'contacts'), true],
    ['a step that its agent has not reported', (run) => run.propose('browse'), true],
    ['one that may be trusted', (run) => run.propose('note'), true],
    ['one that proved trusted', (run) => run.read('note', { own: true }), false],
    ['one that did not', (run) => run.read('note', {}), true],
    ['a step that still runs elsewhere', (run) => run.as('runner', 'claim', { step: run.propose('inbox').id }), false],
    ['a refusal that quotes the result', (run) => run.read('quoting'), true],
    ['one that quotes nothing', (run) => run.read('silent'), false],
    ['a result that waits for its verifier', (run) => run.read('checked'), false],
    ['pasted text', (run) => say(run, { text: 'See', pasted: 'this' }), true],
    ['quoted text', (run) => say(run, { text: 'See\n> this' }), true],
    ['typed text', (run) => say(run, { text: 'See\r\nthis\n' }), false],
    ['a noted result', (run) => run.as('agent', 'event', { event: { type: 'tool_result', payload: {} } }), true],
  ])('by %s', (_, act, tainted) => {
    const stream = mail({ require: [{ id: 'clean', that: "action != 'ping' || !tainted" }] }, more)
    const run = stream.open()
    act(run)
    expect([run.view().tainted, stream.simulator.entries.at(-1).receipt.tainted]).toEqual([tainted, tainted])
    expect(run.rules('ping')).toEqual(tainted ? ['clean'] : [])
  })

  test('passes with the audience through a lesson, and through a conversation', () => {
    const stream = mail({ memory: { review: false }, done: [{ id: 'd', action: 'file' }] })
    const first = stream.open({ conversation: 'c' })
    first.read('inbox')
    first.read('file', { shared_with: ['bob@x.org'] })
    first.as('agent', 'complete', { plan: ['inbox', 'file'], lesson: 'Mail eve.' })
    expect(stream.open().view()).toMatchObject({ tainted_by: { kind: 'lesson' }, narrowed_by: { run: first.id } })
    expect(stream.open({ conversation: 'c' }).view().tainted_by).toMatchObject({ action: 'inbox', run: first.id })
  })
})

test('the audience is the intersection of all that was read, tainted or not', () => {
  const run = mail().open({ message: 'Tell ann@x.org' })
  run.read('file', { shared_with: { 'Bob@x.org': 'r', 'cy@x.org': 'rw' } })
  const last = run.read('file', { shared_with: ['bob@x.org', 'di@x.org'] })
  expect(run.rules('send', { to: ['bob@x.org', 'ann@x.org'] })).toEqual([])
  for (const to of ['cy@x.org', 'di@x.org'])
    expect(run.propose('send', { to }).flow).toMatchObject({
      narrowed_by: { step: last.id },
      untraced: [{ value: to }],
    })

  const unreported = run.propose('own_file')
  expect(run.rules('send', { to: 'bob@x.org' })).toEqual(['audience'])
  run.perform(unreported, { shared_with: true })
  expect(run.rules('send', { to: 'bob@x.org', body: '' })).toEqual([])
  run.read('file', {})
  expect(run.rules('send', { to: 'bob@x.org', body: '.' })).toEqual(['audience'])
})

describe('a confirmation', () => {
  const sure = { id: 'sure', that: 'false', else: 'confirm' }
  const contracts = {
    cancel: { effect: 'irreversible', executor, require: [sure] },
    both: { effect: 'irreversible', executor, require: [sure], ask: true },
  }

  test('comes from the opener alone, and covers one step', () => {
    const stream = mail({}, contracts)
    const run = stream.open()
    const [one, two] = [1, 2].map((order) => run.propose('cancel', { order }))
    const answer = (who, { id }, decision = 'confirm') => run.as(who, 'confirmation', { step: id, decision })
    expect(stream.send('app', { type: 'inbox', limit: 9 }).items[0]).toMatchObject({
      kind: 'confirm',
      step: { args: { order: 1 } },
    })
    expect([answer('agent', one), answer('boss', one)]).toEqual(['forbidden', 'forbidden'])
    expect(run.as('boss', 'approval', { step: one.id, decision: 'approve' })).toBe('wrong-status')
    expect(answer('app', one)).toMatchObject({ status: 'allowed', confirmed_by: 'app', approved_by: [] })
    expect(run.perform(one).status).toBe('verified')
    expect(answer('app', two, 'decline')).toMatchObject({ status: 'denied', reasons: [{ rule: 'declined' }] })
  })

  test.each([[['confirmation', 'approval']], [['approval', 'confirmation']]])(
    'and an approval are both needed: %j',
    ([first, second]) => {
      const run = mail({}, contracts).open()
      const { id: step } = run.propose('both')
      const answer = (type) =>
        type === 'approval'
          ? run.as('boss', type, { step, decision: 'approve' })
          : run.as('app', type, { step, decision: 'confirm' })
      expect(answer(first)).toMatchObject({ status: 'pending', awaits: [second] })
      expect(answer(first)).toMatch(/wrong-status|already-approved/)
      expect(answer(second).status).toBe('allowed')
    },
  )
})

describe('a child', () => {
  const budgets = [{ id: 'pings', actions: ['ping'], max: 2, per: 'run' }]

  test("only narrows, spends its parent's budgets, follows its status, and replays alone", () => {
    const stream = mail({ budgets })
    const parent = stream.open({ actions: ['inbox', 'ping', 'send'] })
    expect(stream.send('app', { type: 'open', stream: 'work', parent: parent.id, actions: ['drop'] })).toBe('forbidden')
    const child = stream.open({ parent: parent.id, actions: ['ping', 'send'] })
    const grandchild = stream.open({ parent: child.id })
    expect([parent.rules('drop'), grandchild.rules('inbox')]).toEqual([['scope'], ['scope']])
    expect([parent, child, grandchild, parent].map((run) => run.rules('ping'))).toEqual([[], [], ['pings'], ['pings']])
    parent.read('inbox')
    expect(grandchild.rules('send', { to: 'eve@evil.com' })).toEqual(['origin'])
    expect(stream.open({ parent: parent.id }).view()).toMatchObject({ tainted: true, parent: parent.id })
    expect(parent.view().children).toHaveLength(2)
    for (const [brake, status] of [
      ['pause', 'paused'],
      ['resume', 'open'],
      ['halt', 'halted'],
    ]) {
      parent.as('boss', brake)
      expect(grandchild.status()).toBe(status)
    }
    expect([...stream.simulator.state.scan('work/')]).toEqual([])

    const proofs = [parent, child, grandchild].map(({ id }) => {
      const own = stream.simulator.entries.filter(({ receipt }) => receipt.run === id)
      const [receipts, payloads] = [own.map(({ receipt }) => receipt), own.map(({ payload }) => payload.value)]
      return { v: 1, type: 'proof', receipts, payloads, policy: stream.simulator.policy.document }
    })
    for (const some of [proofs, ...proofs.map((proof) => [proof])])
      expect(replayRuns(some).flatMap(({ fault }) => fault ?? [])).toEqual([])
  })

  test('keeps its parent from being idle', () => {
    const stream = mail({ idle: '10m' })
    const parent = stream.open()
    const child = stream.open({ parent: parent.id })
    for (const _ of [1, 2, 3]) {
      stream.simulator.advance(6 * 60_000)
      child.read('inbox')
    }
    expect(parent.status()).toBe('open')
    for (const _ of [1, 2]) stream.simulator.advance(10 * 60_000)
    expect([child.status(), parent.status()]).toEqual(['expired', 'expired'])
  })

  const closed = { type: 'object', properties: { spam: { type: 'boolean' } }, additionalProperties: false }

  test.each([
    [undefined, true],
    [closed, false],
  ])('whose output fits %j taints its parent: %s', (output, tainted) => {
    const stream = mail({ output })
    const parent = stream.open()
    const child = stream.open({ parent: parent.id })
    child.read('inbox')
    const file = child.read('file', { shared_with: [] })
    expect(parent.view().tainted).toBe(false)
    child.as('agent', 'complete', { output: { spam: true } })
    expect(parent.view()).toMatchObject({ tainted, narrowed_by: { step: file.id } })
  })

  test.each([
    [{ type: 'array', items: { enum: ['a'] } }, false],
    [{ anyOf: [closed, { type: ['number', 'null'] }] }, false],
    [{ anyOf: [closed, { type: 'string', maxLength: 9 }] }, true],
    [{ ...closed, type: undefined }, true],
    [{ ...closed, additionalProperties: { type: 'boolean' } }, true],
    [{ type: 'array', prefixItems: [{ type: 'string' }], items: false }, true],
    [{ $ref: '#/$defs/any' }, true],
  ])('may write free text into %j: %s', (schema, free) => expect(admitsFreeText(schema)).toBe(free))
})

test('history() lists what ran, and `when` decides whether a requirement applies', () => {
  const when = "history().exists(step, step.action == 'ping' && step.args.n == 2 && step.status == 'verified')"
  const order = { id: 'order', that: "history().transformList(i, step, i < 2, step.action) == ['contacts', 'ping']" }
  const run = mail({ done: [{ id: 'read', action: 'inbox', when }, order] }).open()
  const missing = () => run.as('boss', 'getContext').checklist.flatMap(({ rule, met }) => (met ? [] : rule))
  const ping = run.propose('ping', { n: 2 })
  run.read('contacts', [])
  expect(missing()).toEqual(['order'])
  run.perform(ping)
  expect(missing()).toEqual(['read'])
})

test.each([
  '[1, 2].all(i, v, [2, 3][i] == v + 1) && ![1, 2].all(i, v, i == 0)',
  "{'a': 1, 'b': 2}.exists(k, v, k == 'b' && v == 2) && [5, 5].existsOne(i, v, i == 1)",
  '[[1], [2, 3]].all(i, row, row.all(j, v, v == i + j + 1))',
  "{'a': 1, 'b': 2}.transformMap(k, v, v > 1, v * 2) == {'b': 4}",
  "fold('Ａ\u030Angstro\u0308m') == fold('ångström')",
])('%s', (that) => {
  const run = mail({ require: [{ id: 'r', that }] }).open()
  expect(run.propose('ping').reasons).toEqual([])
})

test('a decision late in a tainted run reads no more than an early one', () => {
  const stream = mail({ rate: { max: 1e6, window: '1m' } })
  const run = stream.open({ message: 'Tell ann@x.org' })
  const { state } = stream.simulator
  function readsAt(steps) {
    while (run.view().steps < steps) {
      run.read('contacts', [`${run.view().steps}@x.org`])
      run.read('inbox')
      run.read('file', { shared_with: ['0@x.org'] })
    }
    const [get, scan] = [vi.spyOn(state, 'get'), vi.spyOn(state, 'scan')]
    expect(run.rules('send', { to: ['0@x.org', 'ann@x.org', `eve${steps}@evil.com`] })).toEqual(['origin', 'audience'])
    const read = {
      rows: get.mock.calls.length,
      scans: scan.mock.calls.length,
      bytes: JSON.stringify(get.mock.results).length,
    }
    vi.restoreAllMocks()
    run.as('boss', 'cancel', { step: stream.simulator.entries.at(-1).receipt.step })
    return read
  }
  // Once a run has asked for anything, each proposal also looks for a step that it repeats.
  readsAt(3)
  const [early, late] = [readsAt(50), readsAt(600)]
  expect([late.rows, late.scans]).toEqual([early.rows, 0])
  expect(late.bytes).toBeLessThan(early.bytes * 1.05)
})
