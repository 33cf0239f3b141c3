import { urlProblem } from '../../base/url-guard'
import type { Code } from './codes'
import type { Path, Report } from './report'
import { quoted } from './suggest'
import type { ContractView, StreamView } from './view'

export function checkUrl(report: Report, url: string, path: Path, allowLoopback: boolean): void {
  const message = urlProblem(url, allowLoopback)
  if (message)
    report.add('bad-url', path, { message, fix: 'Use a public https:// name, with credentials in a `secret`.' })
}

/** The keys of one contract agree with each other and with its stream. */
export function checkContract(stream: StreamView, contract: ContractView): void {
  const { action, document, actors, contained, undoes } = contract
  const { effect, rollback, executor = 'self', ensure = [] } = document
  const name = quoted(action)
  const add = (code: Code, at: Path, message: string, fix: string): void =>
    stream.report.add(code, [...contract.path, ...at], { message, fix })

  if (actors.length === 0 && undoes.length === 0) {
    add('no-actors', ['actors'], `No role may propose ${name}.`, 'List `actors` on the stream or on this contract.')
  }
  if (effect === 'reversible' && !rollback) {
    const fix = 'Add `rollback: {plan: …}` or `rollback: {action, args}`, or call it irreversible.'
    add('no-rollback', ['effect'], `${name} is reversible, but does not say how it is undone.`, fix)
  }
  if (effect !== 'reversible' && rollback) {
    const message = `${name} has a rollback, but its effect is ${quoted(effect)}.`
    add('needless-rollback', ['rollback'], message, 'Remove `rollback`, or write `effect: reversible`.')
  }
  for (const [index, rule] of ensure.entries()) {
    if (rule.else !== 'fail' || effect === 'read') continue
    const message = `\`else: fail\` is for reads. When ${name} breaks this rule, it has already had its effect.`
    add('fail-on-write', ['ensure', index, 'else'], message, 'Write `else: escalate`, or leave it out.')
  }
  if (effect !== 'read' && (document.args ?? true) === true) {
    const message = `${name} changes something, and accepts any args.`
    add('no-args-schema', [], message, 'Add an `args` schema with `additionalProperties: false`.')
  }
  if (action.startsWith('interlock_')) {
    const message = `The MCP gateway's own tools start with \`interlock_\`, and one may hide ${name}.`
    add('reserved-id', [], message, 'Give the action another name.')
  }

  const human = stream.humanPathOf(contract)
  const hasApprovers = (document.approvers ?? stream.document.approvers) !== undefined
  if (human && !hasApprovers && actors.length > 0) {
    stream.report.add('no-approvers', human.path, {
      message: `${name} can need a person's approval or grant, but nobody may give one.`,
      fix: 'Add `approvers: {role: …}` to the stream or the contract.',
    })
  }
  // Only a supervisor starts a contract that nobody may propose.
  if (effect === 'irreversible' && !human && !stream.confirms(contract) && !document.autonomous && actors.length > 0) {
    const fix =
      'Add `ask: true`, or a rule or budget with `else: ask`, `confirm` or `grant`, or say why not in `autonomous`.'
    add('no-human-path', ['effect'], `${name} is irreversible, and nothing ever brings it before a person.`, fix)
  }
  if (human?.grants && document.resource === undefined) {
    const message = `${name} can need a grant, but has no \`resource\`, so a grant cannot be narrowed to one thing.`
    add('no-resource', [], message, `Add a \`resource\`, such as "'invoice/' + args.id".`)
  }

  if (!contained) return
  const breach = (key: string, demand: string, fix: string): void =>
    add('containment', [key], `Under \`containment: strict\`, ${name} must ${demand}.`, fix)
  if (effect !== 'reversible') breach('effect', 'be reversible', 'Give it a rollback, or move it to another stream.')
  if (executor === 'self') breach('executor', 'have an outside executor', 'Set `executor` to a role, http or mcp.')
  if (document.resource === undefined) breach('resource', 'name its resource', 'Add `resource`.')
  else if (
    stream.analysis.cel(document.resource)?.reads.length === 0 &&
    /^(['"])[^'"]*[*?%][^'"]*\1$/.test(document.resource)
  ) {
    breach('resource', 'name a resource with no wildcard', 'Build the resource from `args`.')
  }
}

/** The stream's own keys make sense. */
export function checkSettings({ document, path, report, openers, actors }: StreamView): void {
  if (openers.length === 0 && actors.size > 0) {
    report.add('no-openers', [...path, 'openers'], {
      message: 'No role may open a run.',
      fix: 'List a role in `openers`.',
    })
  }
  if (document.mode === 'observe') {
    report.add('observing', [...path, 'mode'], {
      message: 'This stream only observes: none of its rules is enforced.',
      fix: 'Remove `mode` once `interlock replay` shows that enforcing stops nothing that it should not.',
    })
    if (!document.actors?.length) {
      const message = 'No role may propose an action that has no contract yet.'
      report.add('no-actors', [...path, 'actors'], { message, fix: 'List `actors` on the stream.' })
    }
  }
  const { screen } = document
  if (screen && !screen.sets?.length && !screen.patterns?.length && screen.max_length === undefined) {
    const fix = 'Give it `sets`, `patterns` or `max_length`, or remove it.'
    report.add('empty-screen', [...path, 'screen'], { message: 'This screen refuses nothing.', fix })
  }
}
