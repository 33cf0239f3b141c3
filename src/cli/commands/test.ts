import { type TestResults, testPolicy } from '../../offline/scenario'
import type { PolicyRule } from '../../offline/scenario/coverage'
import { Policy } from '../../policy/compile'
import { defineCommand, type Report } from '../command'
import { findingLines, isError, POLICY_FILE, readPolicy, scenarioPath } from '../policy-file'
import { readText } from '../read-file'
import { counted } from '../terminal'

const SCENARIO_FILE = /\.test(\.\w+)$/

export default defineCommand({
  summary: 'Run the scenarios beside a policy, with no server',
  args: ['[POLICY...]'],
  options: {
    scenarios: { type: 'string', value: 'FILE', help: 'Default: NAME.test.yaml beside NAME.yaml' },
    strict: { type: 'boolean', help: 'Fail unless scenarios made every rule fail' },
  },

  async run({ scenarios, strict = false }, paths) {
    const reports: Report[] = []
    for (const path of paths.length > 0 ? paths : [POLICY_FILE]) {
      const given = SCENARIO_FILE.test(path) ? path : undefined
      reports.push(await test(path.replace(SCENARIO_FILE, '$1'), scenarios ?? given, strict))
    }
    const ok = reports.every((report) => report.ok)
    return { ok, json: { ok, files: reports.map(({ json }) => json) }, lines: reports.flatMap(({ lines }) => lines) }
  },
})

async function test(path: string, scenarios: string | undefined, strict: boolean): Promise<Report> {
  // Scenarios send nothing, so an executor may be anywhere.
  const policy = await readPolicy(path, { allowLoopback: true })
  if (!policy.document) {
    const findings = policy.findings.filter(isError)
    const lines = [...findingLines(policy.file, findings), `${policy.file}: has errors, so no scenario was run`]
    return { ok: false, json: { file: policy.file, findings, scenarios: [] }, lines }
  }
  const file = scenarios ?? scenarioPath(policy.file)
  const results = testPolicy(new Policy(policy.document), await readText(file))
  const passed = results.scenarios.length > 0 && results.scenarios.every((scenario) => scenario.passed)
  return {
    ok: passed && !(strict && results.untested.length > 0),
    json: { file, ...results },
    lines: [...findingLines(file, results.findings), ...resultLines(file, results)],
  }
}

function resultLines(file: string, { scenarios, rules, untested }: TestResults): string[] {
  if (scenarios.length === 0) return [`${file}: has errors, so no scenario was run`]
  const passed = scenarios.filter((scenario) => scenario.passed).length
  const coverage = `${rules - untested.length} of ${counted(rules, 'rule')} made to fail`
  return [
    ...scenarios.flatMap(({ name, passed, line, messages }) =>
      passed
        ? [`ok    ${name}`]
        : [`FAIL  ${name}`, `      ${file}:${line}`, ...messages.map((text) => `      ${text}`)],
    ),
    ...(untested.length > 0 ? ['No scenario made these rules fail:', ...untested.map(ruleLine)] : []),
    `${file}: ${passed} of ${counted(scenarios.length, 'scenario')} passed, ${coverage}`,
  ]
}

const ruleLine = ({ stream, action, key, rule }: PolicyRule): string =>
  `  ${stream}${action ? `.${action}` : ''} ${key}${key === 'once' || key === 'from' ? '' : ` ${rule}`}`
