import type { Variable } from '../../policy/cel/expression'
import { splitTemplate } from '../../policy/cel/syntax'
import { targetOf } from '../../policy/executor'
import type { Path } from './report'
import type { ContractView, StreamView } from './view'

const PROPOSAL: readonly Variable[] = ['action', 'args', 'input', 'facts', 'principal', 'phase', 'now', 'tainted']
const BEFORE: readonly Variable[] = [...PROPOSAL, 'resource']
const AFTER: readonly Variable[] = [...BEFORE, 'grant', 'result']

/** The variables that exist in each place where a policy holds CEL. */
export const SCOPES = {
  resource: PROPOSAL,
  once: BEFORE,
  budgets: BEFORE,
  require: [...BEFORE, 'grant'],
  ensure: AFTER,
  learn: AFTER,
  rollback: AFTER,
  done: [...AFTER, 'output'],
  'done without action': ['output', 'input', 'facts', 'phase', 'now', 'tainted'],
  origins: BEFORE,
  sends_to: BEFORE,
  trusted: AFTER,
  audience: AFTER,
  partition: ['input'],
  'tags of a stream': ['input'],
  'tags of a contract': ['args'],
  secret: ['input'],
  body: ['args', 'input'],
  response: ['response', 'args'],
} satisfies Record<string, readonly Variable[]>

/** One expression in a policy. */
export interface Site {
  readonly source: string
  readonly path: Path
  readonly place: keyof typeof SCOPES
  /** A rule's `that`, a part of its message, or a value such as a key or an amount. */
  readonly use: 'condition' | 'message' | 'value'
  /** The contracts whose `args` and `result` it may see. */
  readonly contracts: readonly ContractView[]
}

interface Ruled {
  readonly that?: string | undefined
  readonly message?: string | undefined
}

/** Every expression of a stream. Reports a template that is left open, since it holds none. */
export function sitesOf(stream: StreamView): Site[] {
  const sites: Site[] = []
  type Where = Pick<Site, 'place' | 'contracts'>

  function value(source: string | undefined, path: Path, where: Where, use: Site['use'] = 'value'): void {
    if (source !== undefined) sites.push({ source, path, use, ...where })
  }
  function rule({ that, message = '' }: Ruled, path: Path, where: Where): void {
    value(that, [...path, 'that'], where, 'condition')
    for (const [index, part] of splitTemplate(message).entries()) {
      if (index % 2) value(part.trim(), [...path, 'message'], where, 'message')
      else if (part.includes('{{')) {
        const detail = { message: 'A `{{` is never closed, so it is shown as it stands.', fix: 'Close it with `}}`.' }
        stream.report.add('unclosed-template', [...path, 'message'], detail)
      }
    }
  }

  for (const owner of [stream, ...stream.all]) {
    const contracts = 'action' in owner ? [owner] : stream.all
    const tagged: Where =
      'action' in owner ? { place: 'tags of a contract', contracts } : { place: 'tags of a stream', contracts: [] }
    for (const [name, source] of Object.entries(owner.document.tags ?? {}))
      value(source, [...owner.path, 'tags', name], tagged)
    for (const place of ['require', 'ensure'] as const) {
      for (const [index, ruled] of (owner.document[place] ?? []).entries()) {
        rule(ruled, [...owner.path, place, index], { place, contracts })
      }
    }
  }
  for (const contract of stream.all) {
    const { path, document } = contract
    const contracts = [contract]
    for (const place of ['resource', 'once', 'audience', 'sends_to'] as const)
      value(document[place], [...path, place], { place, contracts })
    if (typeof document.trusted === 'string')
      value(document.trusted, [...path, 'trusted'], { place: 'trusted', contracts }, 'condition')
    for (const place of ['learn', 'origins'] as const) {
      for (const [fact, source] of Object.entries(document[place] ?? {}))
        value(source, [...path, place, fact], { place, contracts })
    }
    if (document.rollback && 'args' in document.rollback) {
      value(document.rollback.args, [...path, 'rollback', 'args'], { place: 'rollback', contracts })
    }
    const { executor } = document
    if (typeof executor !== 'object' || 'role' in executor) continue
    const at = [...path, 'executor', ...Object.keys(executor)]
    const { secret = '', body, failed_when, result, poll } = targetOf(executor)
    for (const part of splitTemplate(secret).filter((_, index) => index % 2))
      value(part.trim(), [...at, 'secret'], { place: 'secret', contracts })
    value(body, [...at, 'body'], { place: 'body', contracts })
    const response = { place: 'response', contracts } as const
    value(failed_when, [...at, 'failed_when'], response, 'condition')
    value(result, [...at, 'result'], response)
    value(poll?.url, [...at, 'poll', 'url'], response)
    value(poll?.until, [...at, 'poll', 'until'], response, 'condition')
  }
  const { budgets = [], done = [], partition } = stream.document
  for (const [index, budget] of budgets.entries()) {
    const contracts = budget.actions ? stream.named(budget.actions) : stream.all
    for (const key of ['sum', 'key'] as const) {
      value(budget[key], [...stream.path, 'budgets', index, key], { place: 'budgets', contracts })
    }
  }
  for (const [index, { action, when, ...ruled }] of done.entries()) {
    value(when, [...stream.path, 'done', index, 'when'], { place: 'done without action', contracts: [] }, 'condition')
    const place = action === undefined ? 'done without action' : 'done'
    rule(ruled, [...stream.path, 'done', index], { place, contracts: stream.named(action ? [action] : []) })
  }
  value(partition?.by, [...stream.path, 'partition', 'by'], { place: 'partition', contracts: [] })
  return sites
}
