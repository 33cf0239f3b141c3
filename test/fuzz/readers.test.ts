import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { duration } from '../../src/api/common'
import { checkPolicy } from '../../src/authoring/check'
import { STARTER_POLICY } from '../../src/authoring/starter'
import { isoTime, parseDuration } from '../../src/base/duration'
import { logName, parseRunId, runId } from '../../src/engine/ids'
import { Policy } from '../../src/policy/compile'
import { hostsIn } from '../../src/policy/hosts'
import { heard, isSaid, plain } from '../../src/policy/said'
import { Meter } from '../../src/policy/work'
import { mutated } from './mutate'

// Proof files are fuzzed beside their reader, in receipts/proof.test.ts.

const fuzz = (texts, check, numRuns = 2000) => fc.assert(fc.property(texts, check), { seed: 1, numRuns })

test('a damaged policy is refused for a named cause, or compiles whole', () => {
  const examples = ['payments', 'resume-screening'].map((name) => readFileSync(`examples/${name}/policy.yaml`, 'utf8'))
  const outcomes = new Set()
  const check = (source: string) => {
    const { document, findings } = checkPolicy(source)
    expect(findings.map(({ code }) => code)).not.toContain('check-failed')
    const refused = findings.some(({ severity }) => severity === 'error')
    outcomes.add(refused)
    for (const [name, { contracts }] of Object.entries(refused ? {} : document.streams))
      for (const action in contracts) expect(new Policy(document).stream(name).contract(action)).toBeDefined()
  }
  fuzz(mutated([STARTER_POLICY, JSON.stringify(checkPolicy(STARTER_POLICY).document), ...examples]), check, 600)
  expect(outcomes.size).toBe(2)
})

test('a duration that the format takes is positive, and gives a date', () => {
  fuzz(mutated(['90s', '15m', '999999d', '000001h']), (text) => {
    if (!duration.safeParse(text).success) return
    expect(parseDuration(text)).toBeGreaterThan(0)
    expect(isoTime(Date.UTC(2026, 0) + parseDuration(text))).toMatch(/^\d{4}-/)
  })
})

test('a run id has one spelling of its address', () => {
  fuzz(mutated([runId({ stream: 'pay-1', shard: 12, policyVersion: 3 }, 1e12, 'a'.repeat(32))]), (id) => {
    const address = parseRunId(id)
    if (address) expect(id.slice(id.indexOf('.') + 1)).toBe(`${logName(address)}.${address.policyVersion}`)
  })
})

test('said() is true only of text that the message holds', () => {
  const message = 'Send 1,200.50 to Bob@x.co, cc ann.lee@x.co.uk (see /home/ann).'
  fuzz(fc.tuple(mutated([message]), mutated(['bob@x.co', '/home/ann', 'see'])), ([text, value]) => {
    if (isSaid(value, [heard(text)], new Meter())) expect(plain(text)).toContain(plain(value))
  })
})

test('hosts() finds a link whatever comes before it', () => {
  fuzz(mutated(['See <a href="http://u@a.example:80/x?y">www.b.example</a> &#46; [c](//c.example)']), (text) => {
    expect(hostsIn(`${text} https://Evil.example/path`)).toContain('evil.example')
  })
})

test("the largest inputs are refused within an isolate's memory", () => {
  const flags = ['--max-old-space-size=128', '--import', 'tsx', 'test/fuzz/largest.ts']
  const { status, stderr } = spawnSync(process.execPath, flags, { encoding: 'utf8' })
  expect(status, stderr).toBe(0)
}, 120_000)
