import { GuardError } from '../../api/errors'
import type { Finding } from '../../authoring/check'
import { findingLines, policyPath } from '../policy-file'
import { readText } from '../read-file'
import { done, remoteCommand } from '../remote'

export default remoteCommand({
  summary: 'Submit a policy to the guard, which checks and stores it',
  args: ['[POLICY]'],

  async run(guard, [path]) {
    const file = policyPath(path)
    try {
      const stored = await guard.call('POST /v1/policies', { body: await readText(file) })
      const outcome = stored.stored ? 'Stored as' : 'Not stored again, since it means the same as'
      const next = `${outcome} version ${stored.version}. To make it live: interlock activate ${stored.hash}`
      return done(stored, ...findingLines(file, stored.findings as Finding[]), next)
    } catch (error) {
      if (!(error instanceof GuardError) || error.code !== 'invalid-policy') throw error
      const findings = error.problem?.findings as Finding[]
      const lines = [...findingLines(file, findings), `${file}: has errors, so it was not stored`]
      return { ok: false, json: { hash: null, findings }, lines }
    }
  },
})
