import { readdirSync, readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { checkPolicy } from '../../../src/authoring/check'

const indented = (text, spaces) => text.replace(/^/gm, ' '.repeat(spaces))

/** A policy around the keys of one stream, `s`. */
export const withStream = (keys) => `version: 1
roles: [agent, app, lead, bank]
streams:
  s:
    actors: [agent]
    openers: [app]
    approvers: { role: lead }
${indented(keys, 4)}
`

/** A policy around the keys of one read, `get`. */
export const withContract = (keys) => withStream(`contracts:\n  get:\n    effect: read\n${indented(keys, 4)}`)

export const errorsIn = (source, options?) =>
  checkPolicy(source, options).findings.filter(({ severity }) => severity === 'error')

export const codesIn = (source) => checkPolicy(source).findings.map(({ code }) => code)

// A case gives a whole `policy`, a `stream` or a `contract`. In it, «a|b» is `a` in the policy that draws the finding
// and `b` in its near twin. `at` is the end of the finding's path, and `says` a part of its message or fix.
const folder = new URL('findings/', import.meta.url)
export const CASES = readdirSync(folder).flatMap((file) => parse(readFileSync(new URL(file, folder), 'utf8')))

export function sourceOf({ policy, stream, contract }, side: 'finding' | 'twin') {
  const source = policy ?? (stream ? withStream(stream) : withContract(contract))
  return source.replace(/«(.*?)\|(.*?)»/g, side === 'finding' ? '$1' : '$2')
}
