import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { checkPolicy } from '../../../src/policy/check'
import { ERRORS, WARNINGS } from '../../../src/policy/check/codes'
import { Policy } from '../../../src/policy/compile'
import { withContract, withStream } from './policies'

// A case gives a whole `policy`, a `stream` or a `contract`. In it, «a|b» is `a` in the policy that draws the finding
// and `b` in its near twin. `at` is the end of the finding's path, and `says` a part of its message or fix.
const folder = new URL('findings/', import.meta.url)
const cases = readdirSync(folder).flatMap((file) => parse(readFileSync(new URL(file, folder), 'utf8')))

function sourceOf({ policy, stream, contract }, side) {
  const source = policy ?? (stream ? withStream(stream) : withContract(contract))
  return source.replace(/«(.*?)\|(.*?)»/g, side)
}

describe.each(cases)('$code: $name', (scenario) => {
  const { code, at = '', says = '', example } = scenario

  test('is found', () => {
    const { document, findings } = checkPolicy(sourceOf(scenario, '$1'))
    const finding = findings.find((each) => each.code === code && each.path.endsWith(at))
    expect(finding, JSON.stringify(findings, null, 1)).toMatchObject({
      line: expect.any(Number),
      ...(example && { example }),
    })
    expect(finding.fix).toMatch(/\w/)
    expect(`${finding.message} ${finding.fix}`).toContain(says)
    expect(document === undefined).toBe(ERRORS.includes(code))
  })

  test('is not found in the twin, which compiles', () => {
    const { document, findings } = checkPolicy(sourceOf(scenario, '$2'))
    expect(findings.filter((each) => each.code === code || each.severity === 'error')).toEqual([])
    for (const [name, { contracts }] of Object.entries(document.streams)) {
      const stream = new Policy(document).stream(name)
      for (const action of Object.keys(contracts)) expect(stream.contract(action).action).toBe(action)
    }
  })
})

test('every code has a case, but for those of size, which bounds.test.ts draws', () => {
  const covered = new Set(cases.map(({ code }) => code))
  const others = [...ERRORS, ...WARNINGS].filter((code) => !covered.has(code))
  expect(others).toEqual(['too-deep', 'too-large', 'check-failed', 'incomplete'])
})

test('the manual has one row for each code, under its severity', () => {
  const manual = readFileSync(new URL('../../../docs/findings.md', import.meta.url), 'utf8')
  const rows = (heading) => [
    ...manual
      .split(`\n## ${heading}\n`)[1]
      .split('\n## ')[0]
      .matchAll(/^\| `([a-z-]+)` \|/gm),
  ]
  expect(rows('Errors').map(([, code]) => code)).toEqual(ERRORS)
  expect(rows('Warnings').map(([, code]) => code)).toEqual(WARNINGS)
})
