import type { NewGrant } from '../api/directory'
import { parseDuration } from '../base/duration'
import { Problem } from '../base/problem'
import type { Stream } from '../policy/compile'
import { DEFAULTS } from '../policy/defaults'
import type { Principal } from './directory'

type Who = Pick<Principal, 'id' | 'kind' | 'roles'>

export const maxGrantTtl = ({ document }: Stream): string => document.grants?.max_ttl ?? DEFAULTS.maxGrantTtl

export function approves(who: Who, stream: Stream | undefined, action: string): boolean {
  const role = stream?.contract(action)?.approvers?.role
  return who.kind === 'human' && role !== undefined && who.roles.includes(role)
}

/** Throws unless the stream lets this issuer give this grant. */
export function checkGrantTerms(
  stream: Stream,
  issuer: Who,
  { principal, actions, ttl, ticket }: Pick<NewGrant, 'principal' | 'actions' | 'ttl' | 'ticket'>,
): void {
  const unknown = actions.find((action) => !stream.contract(action))
  if (unknown) throw new Problem('invalid', `The stream ${stream.name} has no action ${unknown}.`)
  if (!actions.every((action) => approves(issuer, stream, action))) {
    throw new Problem('forbidden', 'Only a human who is an approver of every one of the actions may grant them.')
  }
  if (principal === issuer.id) throw new Problem('separation', 'Nobody grants to themselves.')
  if (parseDuration(ttl) > parseDuration(maxGrantTtl(stream))) {
    throw new Problem('invalid', `ttl is over this stream's max_ttl of ${maxGrantTtl(stream)}.`)
  }
  if (stream.document.grants?.require_ticket && ticket === undefined) {
    throw new Problem('invalid', 'This stream needs a ticket with every grant.')
  }
}
