import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { ERRORS, WARNINGS } from '../../../src/authoring/check/codes'
import { Policy } from '../../../src/policy/compile'
import { CASES, sourceOf } from './policies'

describe.each(CASES)('$code: $name', (scenario) => {
  const { code, at = '', says = '', example } = scenario

  test('is found', () => {
    const { document, findings } = checkPolicy(sourceOf(scenario, 'finding'))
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
    const { document, findings } = checkPolicy(sourceOf(scenario, 'twin'))
    expect(findings.filter((each) => each.code === code || each.severity === 'error')).toEqual([])
    for (const [name, { contracts }] of Object.entries(document.streams)) {
      const stream = new Policy(document).stream(name)
      for (const action of Object.keys(contracts)) expect(stream.contract(action).action).toBe(action)
    }
  })
})

test('every code has a case, but for those of size, which bounds.test.ts draws', () => {
  const covered = new Set(CASES.map(({ code }) => code))
  const others = [...ERRORS, ...WARNINGS].filter((code) => !covered.has(code))
  expect(others).toEqual(['too-deep', 'too-large', 'check-failed', 'incomplete'])
})

test('the manual has one row for each code, under its severity', () => {
  const manual = readFileSync(new URL('../../../docs/reference/findings.md', import.meta.url), 'utf8')
  const rows = (heading) => [
    ...manual
      .split(`\n## ${heading}\n`)[1]
      .split('\n## ')[0]
      .matchAll(/^\| `([a-z-]+)` +\|/gm),
  ]
  expect(rows('Errors').map(([, code]) => code)).toEqual(ERRORS)
  expect(rows('Warnings').map(([, code]) => code)).toEqual(WARNINGS)
})
