import { checkPolicy } from '../../../src/policy/check'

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
