import { hasCode } from '../../api/errors'
import { hashOf } from '../../base/hash'
import { Refusal } from '../command'
import { diffLines } from '../diff-lines'
import { validPolicy } from '../policy-file'
import { confirm, done, remoteCommand, YES_OPTION } from '../remote'
import { isHash } from '../stored-policy'

export default remoteCommand({
  summary: 'Show what a pushed policy changes, and make it live',
  args: ['HASH|POLICY'],
  options: {
    'halt-open-runs': { type: 'boolean', help: 'End the runs that opened under an older policy' },
    'forget-history': { type: 'boolean', help: 'Accept that spent budgets or once keys are forgotten' },
    ...YES_OPTION,
  },

  async run(guard, [name], options) {
    const hash = isHash(name) ? name : hashOf(await validPolicy(name))
    const diff = await guard.call('GET /v1/policies/{hash}/diff', { params: { hash } }).catch((error) => {
      throw hasCode(error, 'not-found') ? new Refusal(`The guard does not hold ${name}. Push it first.`) : error
    })
    const shown = await confirm(diffLines(diff), 'Activate it?', options.yes)
    const body = { halt_open_runs: options['halt-open-runs'], forget_history: options['forget-history'] }
    const active = await guard.call('POST /v1/policies/{hash}/activate', { params: { hash }, body }).catch((error) => {
      if (hasCode(error, 'history-lost'))
        throw new Refusal(`${diff.lost.join(' ')} To accept that, add --forget-history.`)
      if (!hasCode(error, 'halt-required')) throw error
      throw new Refusal(`Open runs would not honour ${error.problem.limits.join(', ')}. Add --halt-open-runs.`)
    })
    return done({ ...active, diff }, ...shown, `Version ${active.version} is active: ${hash}`)
  },
})
