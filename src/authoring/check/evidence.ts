import { type Field, type Parsed, type Read, spelled, textOf } from './reads'
import type { Site } from './sites'
import { quoted } from './suggest'
import { append, type ContractView, type StreamView } from './view'

const HARDEN = 'an executor other than `self`, or a verifier that checks afterwards'

/** Follows what the agent could have written itself to the rules and requirements that would trust it. */
export function checkEvidence(stream: StreamView, sites: readonly Site[]): void {
  const { report, analysis } = stream
  const softSource = softSources(stream)
  const opener = stream.openers.find((role) => stream.actors.has(role))

  for (const { source, path, place, use } of sites) {
    const parsed = analysis.cel(source)
    if (!parsed || use === 'message') continue
    for (const read of parsed.reads) {
      const soft = softSource(read)
      if (!soft || (place === 'learn' && path[3] === soft.action)) continue
      const what = quoted(spelled({ ...read, fields: read.root === 'facts' ? read.fields.slice(0, 1) : [] }))
      const message = `${what} can come from ${quoted(soft.action)}, whose result the agent reports itself.`
      const example = [
        `The agent performs ${quoted(soft.action)} and reports a result it made up.`,
        `${what} now holds that result.`,
      ]
      // A computed name may never be the soft one. If it is, the guard refuses the completion.
      const named = read.root === 'facts' ? typeof read.fields[0] === 'string' : read.action !== undefined
      const code = named && place.startsWith('done') ? 'soft-evidence' : 'soft-fact'
      report.add(code, path, { message, fix: `Give ${quoted(soft.action)} ${HARDEN}.`, example })
    }
    if (opener && parsed.calls.some(({ name }) => name === 'said' || name === 'messages')) {
      report.add('said-by-actor', path, {
        message: `\`said\` trusts the opener's messages, and the role ${quoted(opener)} both opens runs and proposes.`,
        fix: 'Set `openers` to the role of the application that hears the user.',
        example: [
          `A service with the role ${quoted(opener)} opens a run, with a message that holds the value it wants.`,
          'It proposes that value, and `said` is true. An agent with that role can send no message, so there it is false.',
        ],
      })
    }
  }
  checkRequirements(stream)
}

/** Gives the soft contract that a read may go back to. A name that is only known at run time could be any. */
function softSources(stream: StreamView): (read: Read) => ContractView | undefined {
  const anySoft = stream.all.find(({ hard }) => !hard)
  const facts = new Map<Field, ContractView>()
  function sourceOf({ root, action, fields: [fact = null] }: Read): ContractView | undefined {
    if (root === 'facts') return facts.get(fact)
    if (root !== 'last()') return undefined
    const contract = action === undefined ? anySoft : stream.contracts.get(action)
    return contract?.hard ? undefined : contract
  }

  // A fact that is copied from a soft one is soft, whoever learns it. `null` stands for any fact.
  const copies = new Map<Field, Field[]>()
  for (const contract of stream.all) {
    for (const [fact, source] of Object.entries(contract.document.learn ?? {})) {
      const reads = stream.analysis.cel(source)?.reads ?? []
      const soft = contract.hard ? reads.map(sourceOf).find(Boolean) : contract
      if (soft) facts.set(fact, soft)
      for (const { root, fields } of reads) if (root === 'facts') append(copies, fields[0] ?? null, fact)
    }
  }
  for (const [fact, soft] of facts) {
    for (const copy of [null, ...(copies.get(fact) ?? [])]) if (!facts.has(copy)) facts.set(copy, soft)
  }
  return sourceOf
}

function checkRequirements(stream: StreamView): void {
  const { done = [], memory } = stream.document
  for (const [index, { id, action = '' }] of done.entries()) {
    if (stream.contracts.get(action)?.hard !== false) continue
    stream.report.add('soft-evidence', [...stream.path, 'done', index, 'action'], {
      message: `${quoted(id)} rests on ${quoted(action)}, whose result the agent reports itself.`,
      fix: `Give ${quoted(action)} ${HARDEN}.`,
    })
  }
  const consultsRun = ({ reads, calls }: Parsed): boolean =>
    reads.some(({ root }) => root === 'facts' || root === 'last()') ||
    calls.some(({ name, args }) => name === 'count' && stream.contracts.get(textOf(args[0]) ?? '')?.hard)
  const proves = done.some(({ action, that = '' }) => {
    const parsed = stream.analysis.cel(that)
    return action !== undefined || !parsed || consultsRun(parsed)
  })
  if (done.length > 0 && !proves) {
    stream.report.add('done-without-evidence', [...stream.path, 'done'], {
      message: 'No entry of `done` reads a result, so the agent can meet them all on its own word.',
      fix: `Add an entry whose \`action\` has ${HARDEN}.`,
    })
  }
  if (memory && done.length === 0) {
    stream.report.add('memory-without-done', [...stream.path, 'memory'], {
      message: 'Only a run that completes on evidence adds a lesson, and this stream has no `done`.',
      fix: 'Add `done`, or remove `memory`.',
    })
  }
}
