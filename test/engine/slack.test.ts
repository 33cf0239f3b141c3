import { expect, test } from 'vitest'
import { HOUR } from '../../src/base/duration'
import { postOf } from '../../src/engine/slack/posts'
import { dueJobs } from '../../src/engine/upkeep'
import { streamWith } from './stream'

const PAY = { effect: 'irreversible', executor: { role: 'runner' }, ask: true }

/** A pending step in a stream that posts to Slack. */
function asking(args: object = { to: 'MARK' }, keys = {}, quorum = 1) {
  const approvers = { role: 'boss', quorum, slack: { channel: 'C1' } }
  const { simulator, open } = streamWith({ approvers, contracts: { pay: PAY }, ...keys })
  const run = open()
  const step = run.propose('pay', args)
  const jobs = () => dueJobs(simulator.state, Infinity, Infinity)
  /** Begins the first job. Gives its message as JSON, and a function to end it. */
  function begin() {
    const [job] = jobs()
    const { post, message } = postOf(simulator.state, (job as { step: string }).step)
    const posted = { version: post.version, channel: 'C1', ts: message && '1.1' }
    const end = (done = true) =>
      simulator.call(null, { type: 'finishJob', job, done, posted: done ? posted : undefined })
    return { shown: JSON.stringify(message), end }
  }
  function send() {
    const { shown, end } = begin()
    end()
    return shown
  }
  const answer = (decision: string, more = {}) => run.as('boss', 'approval', { step: step.id, decision, ...more })
  const click = () =>
    simulator.call(
      { id: 'boss', key: 'slack_1', environment: null },
      { type: 'approval', run: run.id, step: step.id, decision: 'approve' },
    )
  const left = () => [...simulator.state.scan('post/'), ...jobs()]
  return { simulator, run, step, begin, send, answer, click, left }
}

type Asking = ReturnType<typeof asking>

test.each<[string, (request: Asking) => unknown]>([
  ['Approved by boss', ({ click }) => click()],
  ['Rejected by boss', ({ answer }) => answer('reject', { comment: 'MARK' })],
  ['Rejected by boss', ({ answer }) => answer('halt')],
  ['Edited by boss', ({ answer }) => answer('edit', { args: { to: 'MARK2' } })],
  ['Expired', ({ simulator }) => simulator.advance(HOUR)],
  ['Cancelled.', ({ run, step }) => run.as('agent', 'cancel', { step: step.id })],
  ['its run ended', ({ run }) => run.as('boss', 'halt')],
  [
    'Denied by the policy',
    ({ simulator, answer }) => {
      simulator.addPrincipal({ id: 'agent', kind: 'agent', roles: [] })
      answer('approve')
    },
  ],
])('a message ends as "%s", with no args or buttons, and leaves nothing stored', (words, end) => {
  const request = asking()
  expect(JSON.stringify(request.left())).not.toContain('MARK')
  expect(request.send()).toMatch(/MARK.*A person must approve.*Approve.*Reject/)
  end(request)
  const shown = request.send()
  expect(shown).toContain(words)
  expect(shown).not.toMatch(/MARK|button/)
  expect(request.left()).toEqual([])
})

test('an answer that comes while the message is being posted follows it', () => {
  const { begin, answer, send, left } = asking()
  const { end } = begin()
  answer('reject')
  end()
  expect(send()).toContain('Rejected')
  expect(left()).toEqual([])
})

test('a request that ended while Slack was down is never posted, and a post that always fails is given up', () => {
  const early = asking()
  early.begin().end(false)
  early.answer('reject')
  expect([early.send(), early.left()]).toEqual([undefined, []])

  const failing = asking()
  failing.send()
  failing.answer('reject')
  for (let attempt = 0; attempt < 9; attempt++) failing.begin().end(false)
  expect(failing.left()).toEqual([])
})

const LOOK = { effect: 'read', executor: { role: 'runner' } }

test.each([
  ['too long', { to: 'MARK'.repeat(800) }, {}],
  ['hide or disguise', { to: 'MARK\u202e' }, {}],
  ['hide or disguise', { 'MARK\u200b': 1 }, {}],
  ['hide or disguise', { to: 'MARK\u0007' }, {}],
  ['hide or disguise', { to: 'MARK p\u0430ypal' }, {}],
  ['hide or disguise', { to: 'MARK &lt;' }, {}],
  ['restricted', { to: 'MARK' }, { contracts: { pay: PAY, look: { ...LOOK, redact: ['ssn'] } } }],
])('a message is only a link, and takes no click, for: %s %#', (why, args, keys) => {
  const { send, click } = asking(args, keys)
  const shown = send()
  expect(shown).toMatch(new RegExp(`${why}.*Open in the console`))
  expect(shown).not.toMatch(/MARK|button/)
  expect(click).toThrow('only in the console')
})

test('a run with a narrowed audience, and an edit, are shown only in the console', () => {
  const look = { ...LOOK, audience: "['ann@acme.com']" }
  const { run, send } = asking({}, { flow: { else: 'ask' }, contracts: { pay: PAY, look } })
  expect(send()).toContain('button')
  run.perform(run.propose('look'))
  run.propose('pay', { to: 'MARK' })
  expect(send()).toContain('restricted')

  const edited = asking({}, {}, 2)
  edited.send()
  edited.answer('edit', { args: { to: 'MARK' } })
  expect([edited.send(), edited.send()].join()).toMatch(/an approver edited its args.*1 of 2 approved: boss/)
})

test('args that are stored apart, or hold backslashes and line breaks, are shown whole', () => {
  const args = { path: 'C:\\users\\bob', note: `${'x'.repeat(2000)}\nПривет` }
  expect(JSON.parse(asking(args).send()).blocks[2].text.text).toBe(JSON.stringify(args, null, 2))
})

test('a stream that does not post to Slack takes no click', () => {
  expect(asking({}, { approvers: { role: 'boss' } }).click).toThrow('only in the console')
})
