import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { testPolicy } from '../../../src/offline/scenario'
import { Policy } from '../../../src/policy/compile'

const fixture = (name: string) => readFileSync(new URL(name, import.meta.url), 'utf8')
const policy = new Policy(checkPolicy(fixture('policy.yaml')).document)

/** The first step is on line 7. */
const scenario = (...steps: string[]) =>
  `version: 1\nstream: refunds\nscenarios:\n  - name: one\n    message: Refund A1.\n    steps:\n${steps.map((step) => `      - ${step}\n`).join('')}`
const refund = (amount: number, rest: string) => `{ propose: refund, args: { order: A1, amount: ${amount} }, ${rest} }`

it('drives every kind of step, and sees every rule fail', () => {
  const { findings, scenarios, rules, untested } = testPolicy(policy, fixture('policy.test.yaml'))
  expect(findings).toEqual([])
  expect(scenarios.filter(({ passed }) => !passed)).toEqual([])
  expect([scenarios.length, rules, untested]).toEqual([10, 12, []])
})

describe('a scenario fails', () => {
  it.each([
    [refund(400, 'expect: allow'), 'Expected allow, but got ask, pending.'],
    [refund(600, 'rules: [small]'), 'Expected the rules [small], but got [daily, small].'],
    [refund(400, 'says: too large'), 'Expected a message that says "too large".'],
    [refund(1, 'run_status: paused'), 'Expected the run to be paused, but got open.'],
    [refund(1, 'phase: closed'), 'Expected the phase closed, but got working.'],
    [refund(1, 'problem: forbidden'), 'Expected the problem forbidden, but got none.'],
    [refund(600, 'phase: working'), 'Expected this to go through, but got deny, denied.'],
    [refund(1, 'result: { settled: false }, expect: allow'), 'Expected allow, but the result was violated.'],
    [refund(400, 'result: {}, expect: ask'), 'The step is pending, so it cannot have a result.'],
    [refund(1, 'as: bank, expect: deny'), 'Expected deny, but it was an error.'],
    ['{ propose: refund, args: { ordr: A1 }, expect: deny }', 'It was stopped by args-schema'],
    ['{ complete: {}, expect: accepted }', 'Expected accepted, but got refused.'],
    ['{ complete: {}, lesson_status: accepted }', 'Expected this to go through, but got refused.'],
    ['{ approve: refund, problem: not-found }', 'This run has no refund step.'],
  ])('on %s', (step, message) => {
    const [result] = testPolicy(policy, scenario('wait: 1s', step)).scenarios
    expect(result).toMatchObject({ passed: false, line: 8 })
    expect(result.messages[0]).toContain(message)
  })
})

describe('a mistake in the file', () => {
  it.each([
    ['{ propose: refund }', 4, 'expects nothing'],
    ['{ propose: refund, expct: deny }', 7, 'Did you mean `expect`?'],
    ['{ aprove: refund, expect: allow }', 7, 'Did you mean `approve`?'],
    ['{ propose: refund, expect: denny }', 7, 'Did you mean `deny`?'],
    ['{ propose: refnd, expect: deny }', 7, 'Did you mean `refund`?'],
    ['{ propose: refund, as: clark, expect: deny }', 7, 'Did you mean `clerk`?'],
    ['{ propose: refund, run: second, expect: deny }', 7, 'not a run opened earlier'],
    ['{ propose: refund, id: hold, expect: deny }', 7, 'is taken'],
    ['{ claim: it, expect: running }', 7, "an earlier step's id"],
    ['{ report: refund, expect: verified }', 7, 'either `result` or `error`'],
    ['{ wait: 1h, expect: allow }', 7, '`expect` is not a key here'],
    ['complete', 7, 'Expected a step'],
  ])('stops everything: %s', (step, line, message) => {
    const { findings, scenarios } = testPolicy(policy, scenario(step))
    expect(findings).toMatchObject([{ severity: 'error', line, message: expect.stringContaining(message) }])
    expect(scenarios).toEqual([])
  })

  it('is reported with the others', () => {
    const source = scenario('{ wait: soon }', '{ propose: refund, rule: [x] }').replace('version: 1', 'version: 2')
    expect(testPolicy(policy, source).findings.map(({ line }) => line)).toEqual([1, 7, 8])
  })

  it('includes leaving out the stream where there are several', () => {
    const source = scenario(refund(1, 'expect: allow')).replace('stream: refunds\n', '')
    expect(testPolicy(policy, source).findings).toMatchObject([{ code: 'missing-key', line: 3 }])
  })
})

it('counts a rule as tested only when a passing scenario made it fail', () => {
  const untested = (step: string) => testPolicy(policy, scenario(step)).untested.map(({ rule }) => rule)
  expect(untested(refund(400, 'expect: ask'))).not.toContain('small')
  expect(untested(refund(400, 'expect: allow'))).toContain('small')
  expect(untested(refund(1, 'expect: allow'))).toHaveLength(12)
})
