import type { Finding } from '../../authoring/check'
import { hashOf } from '../../base/hash'
import { isLongerThan } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { defineCommand } from '../command'
import { findingLines, isError, POLICY_FILE, type PolicyFile, readPolicy } from '../policy-file'
import { counted } from '../terminal'

export default defineCommand({
  summary: 'Find mistakes and loopholes in policies, as the guard does on submission',
  args: ['[POLICY...]'],
  options: {
    strict: { type: 'boolean', help: 'Fail on warnings too' },
    'allow-loopback': { type: 'boolean', help: 'Admit executors and webhooks on this machine, as a local guard does' },
  },

  async run(options, paths) {
    const settings = { allowLoopback: options['allow-loopback'] ?? false }
    const policies = await Promise.all(
      (paths.length > 0 ? paths : [POLICY_FILE]).map((path) => readPolicy(path, settings).then(asSubmitted)),
    )
    const ok = policies.every(({ document, findings }) => document && !(options.strict && findings.length > 0))
    const files = policies.map(({ file, document, findings }) => ({
      file,
      hash: document ? hashOf(document) : null,
      findings,
    }))
    return { ok, json: { ok, files }, lines: policies.flatMap(policyLines) }
  },
})

/** `push` sends the text as it is written, and the guard measures that before it checks anything. */
function asSubmitted(policy: PolicyFile): PolicyFile {
  if (!isLongerThan(policy.source, LIMITS.bodyBytes)) return policy
  const finding: Finding = {
    code: 'too-large',
    severity: 'error',
    path: '',
    line: 1,
    column: 1,
    message: `The file has ${Buffer.byteLength(policy.source)} bytes, and the guard takes ${LIMITS.bodyBytes} (1 MiB).`,
    fix: 'Shorten its comments, lists and schemas.',
  }
  return { ...policy, document: undefined, findings: [finding, ...policy.findings] }
}

function policyLines({ file, document, findings }: PolicyFile): string[] {
  const errors = findings.filter(isError).length
  const tally = `${counted(errors, 'error')}, ${counted(findings.length - errors, 'warning')}`
  return [...findingLines(file, findings), `${file}: ${tally}${document ? `, ${hashOf(document)}` : ''}`]
}
