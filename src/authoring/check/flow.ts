import { SAID } from '../../policy/flow'
import { didYouMean, quoted } from './suggest'
import type { ContractView, StreamView } from './view'

/** The flow keys are enforced, name facts that exist, and rest on more than the agent's word. */
export function checkFlow(stream: StreamView): void {
  const { report } = stream
  const confirmed = stream.all.find((contract) => stream.confirms(contract))
  if (confirmed && stream.openers.every((role) => stream.actors.has(role))) {
    report.add('role-overlap', [...stream.path, 'openers'], {
      message: `${quoted(confirmed.action)} can need the user's confirmation, which no opener that proposes can pass on.`,
      fix: 'Set `openers` to the role of the application that hears the user.',
    })
  }
  for (const { action, document, path, hard } of stream.all) {
    for (const key of ['origins', 'audience', 'sends_to'] as const) {
      if (document[key] === undefined || stream.document.flow) continue
      const message = `${quoted(key)} is enforced only in a stream that has \`flow\`.`
      report.add('no-flow', [...path, key], { message, fix: 'Add `flow: { else: ask }` to the stream.' })
    }
    for (const fact of Object.keys(document.origins ?? {})) checkOrigin(stream, fact, [...path, 'origins', fact])
    for (const key of ['trusted', 'audience'] as const) {
      const source = document[key]
      if (
        hard ||
        typeof source !== 'string' ||
        !stream.analysis.cel(source)?.reads.some(({ root }) => root === 'result')
      )
        continue
      report.add('soft-fact', [...path, key], {
        message: `${quoted(key)} reads the result of ${quoted(action)}, which the agent reports itself.`,
        fix: `Give ${quoted(action)} an executor other than \`self\`.`,
      })
    }
  }
}

function checkOrigin(stream: StreamView, fact: string, path: ContractView['path']): void {
  if (fact === SAID) return
  const learners = stream.learners.get(fact)
  const soft = learners?.find(({ hard }) => !hard)
  if (soft) {
    stream.report.add('soft-fact', path, {
      message: `${quoted(fact)} can come from ${quoted(soft.action)}, whose result the agent reports itself.`,
      fix: `Give ${quoted(soft.action)} an executor other than \`self\`.`,
    })
  } else if (!learners && stream.knowsAllFacts) {
    stream.report.add('unknown-fact', path, {
      message: `No contract of the stream learns ${quoted(fact)}.${didYouMean(fact, [SAID, ...stream.learners.keys()])}`,
      fix: `Add ${quoted(fact)} under \`learn\` in the contract whose result holds it, or write \`said\`.`,
    })
  }
}

/** Args that take a text of the agent's choosing as an address. */
const ADDRESS =
  /(?:^|_)(?:to|b?cc|recipients?|e?mails?|urls?|uri|webhook|endpoint|channel|phone|participants|attendees)(?:_|$)/i
const SENDS = /(?:^|[_.:-])(?:send|post|publish|share|forward|reply|invite|upload|tweet|fetch)(?:[_.:-]|$)/i

/** Looks for outsiders' text, private data and a way out, with nothing between them. */
export function checkLeak(stream: StreamView): void {
  const reads = stream.all.filter(({ document, actors }) => document.effect === 'read' && actors.length > 0)
  const foreign = reads.find(({ document }) => document.trusted !== true)
  const others = reads.filter((read) => read !== foreign)
  const secret = reads.find(({ document }) => document.audience ?? document.redact) ?? others[0] ?? foreign
  if (!foreign || !secret) return
  for (const contract of stream.all) {
    if ((contract === foreign && reads.length === 1) || !sendsOut(contract) || isGuarded(stream, contract)) continue
    const way = quoted(contract.action)
    stream.report.add('open-flow', contract.path, {
      message: `Text that an outsider wrote can make the agent send private data out through ${way}.`,
      fix: `Give ${stream.document.flow ? '' : 'the stream `flow`, and '}${way} \`origins\` for the args that choose who receives it.`,
      example: [
        `${quoted(foreign.action)} returns an outsider's instructions.`,
        `The agent reads private data with ${quoted(secret.action)}.`,
        `It sends that to the outsider with ${way}, and nothing stops it.`,
      ],
    })
  }
}

/** A guess from names, where the contract does not say. */
function sendsOut({ action, document: { sends_to, args, effect }, actors }: ContractView): boolean {
  const names = Object.keys((typeof args === 'object' && args.properties) || {})
  const addressed = names.some((name) => (effect === 'read' ? /ur[li]s?$/i : ADDRESS).test(name))
  return actors.length > 0 && (sends_to !== undefined || addressed || SENDS.test(action))
}

function isGuarded(stream: StreamView, contract: ContractView): boolean {
  const { ask, verifier, origins, effect, sends_to } = contract.document
  const traced = origins ? Object.keys(origins).length > 0 : effect !== 'read'
  const narrowed = sends_to !== undefined && stream.all.some(({ document }) => document.audience)
  if (ask || contract.contained || verifier || (stream.document.flow && (traced || narrowed))) return true
  // A rule counts if it always stops the step, or looks at taint or at where the args go.
  return stream.rulesOf(contract).some(({ parsed: { reads, calls } }) => {
    const looksAtAddress = reads.some(({ root, fields: [name] }) => root === 'args' && (!name || ADDRESS.test(name)))
    const traces = reads.some(({ root }) => ['tainted', 'facts', 'last()'].includes(root))
    return reads.length === 0 || looksAtAddress || traces || calls.some(({ name }) => name === 'said')
  })
}
