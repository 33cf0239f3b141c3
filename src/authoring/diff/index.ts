import type { PolicyChange, PolicyDiff } from '../../api/policy-diff'
import { Policy, type Stream } from '../../policy/compile'
import { compileContract, firstName } from '../../policy/contract'
import type { ContractDocument, PolicyDocument } from '../../policy/format'
import { lostHistory } from '../upgrade'
import { type Direction, restriction, same } from './direction'
import { type ById, CONTRACT_KEYS, type Compare, type ContractSide, STREAM_KEYS } from './keys'

type Place = Pick<PolicyChange, 'stream' | 'action' | 'key' | 'id'>

/** What activating `after` would change. Both have passed `checkPolicy`; `before` is absent for a tenant's first. */
export function diffPolicies(before: PolicyDocument | undefined, after: PolicyDocument): PolicyDiff {
  const [old, next] = [new Policy(before ?? { version: 1, streams: {} }), new Policy(after)]
  const [oldRoles, nextRoles] = [old, next].map(({ document }) => [...new Set(document.roles)].sort())
  const changes = [
    ...(same(oldRoles, nextRoles) ? [] : [change({ key: 'roles' }, 'changed', before?.roles, after.roles)]),
    ...pairs(old.document.streams, after.streams).flatMap(([was, is, stream]) => {
      const [a, b] = [old.stream(was), next.stream(is)]
      if (a && b) return [...renaming({ stream }, was, is), ...diffStreams(a, b)]
      return change({ stream }, b ? 'loosened' : 'tightened', a?.document, b?.document)
    }),
  ]
  const counts = { loosened: 0, tightened: 0, changed: 0 }
  for (const { direction } of changes) counts[direction]++
  return { version: 1, counts, changes, lost: lostHistory(before, after) }
}

type Renamables = Readonly<Record<string, { readonly renamed_from?: string | undefined }>>

/** Matches streams or contracts across a renaming. `was` or `is` is empty on a side that lacks it. */
function pairs(before: Renamables, after: Renamables): [was: string, is: string, name: string][] {
  const old = new Map(Object.entries(before).map(([name, thing]) => [firstName(name, thing), name]))
  const left = new Set(old.values())
  const kept = Object.entries(after).map(([name, thing]): [string, string, string] => {
    const { renamed_from: first = name } = thing
    const was = [name, old.get(first), first].find((each) => each !== undefined && left.delete(each))
    return [was ?? '', name, name]
  })
  return [...kept, ...[...left].map((name): [string, string, string] => [name, '', name])]
}

/** Reported by itself, because `renamed_from` stays the same when something is renamed a second time. */
const renaming = (place: Place, was: string, is: string): PolicyChange[] =>
  was === is ? [] : [change({ ...place, key: 'name' }, 'changed', was, is)]

function change(place: Place, direction: Direction, before: unknown, after: unknown): PolicyChange {
  const { stream, action, key, id } = place
  const path = [stream && `streams.${stream}`, action && `contracts.${action}`, key, id].filter(Boolean).join('.')
  if (before === undefined) return { ...place, path, kind: 'added', direction, after }
  if (after === undefined) return { ...place, path, kind: 'removed', direction, before }
  return { ...place, path, kind: 'modified', direction, before, after }
}

function diffStreams(before: Stream, after: Stream): PolicyChange[] {
  const stream = after.name
  const [old, next] = [before, after].map(({ document }) => new Map(Object.entries(document.contracts)))
  const contracts = pairs(before.document.contracts, after.document.contracts).flatMap(([was, is, action]) => {
    const [a, b] = [old?.get(was), next?.get(is)]
    // An action that loses its contract may fall to a wildcard's.
    if (!a || !b)
      return change({ stream, action }, b || after.contract(action.replace(/\*$/, '')) ? 'loosened' : 'tightened', a, b)
    const keys = same(a, b)
      ? []
      : diffKeys(CONTRACT_KEYS, { stream, action }, sideOf(before, action, a), sideOf(after, action, b))
    return [...renaming({ stream, action }, was, is), ...keys]
  })
  return [...diffKeys(STREAM_KEYS, { stream }, before, after), ...contracts]
}

/** Compiled alone: the stream's rules are compared once, not again for each contract. */
const sideOf = (stream: Stream, action: string, document: ContractDocument): ContractSide => ({
  ...compileContract(stream.name, { contracts: {} }, action, document),
  stream: stream.document,
})

function diffKeys<Side extends { readonly document: Readonly<Record<string, unknown>> }>(
  keys: Readonly<Record<string, Compare<Side> | ById>>,
  place: Place,
  before: Side,
  after: Side,
): PolicyChange[] {
  return Object.entries(keys).flatMap(([key, compare]) => {
    const [old, next] = [before.document[key], after.document[key]]
    if (same(old, next)) return []
    if (typeof compare !== 'function')
      return diffById(compare, { ...place, key }, old as Identified, next as Identified)
    const direction = compare(before, after)
    return direction ? change({ ...place, key }, direction, old, next) : []
  })
}

type Identified = readonly { id: string; renamed_from?: string }[] | undefined

function diffById({ entry }: ById, place: Place, before: Identified = [], after: Identified = []): PolicyChange[] {
  const byId = (entries: NonNullable<Identified>): Map<string, { id: string }> =>
    new Map(entries.map((each) => [firstName(each.id, each), each]))
  const [old, next] = [byId(before), byId(after)]
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((first) => {
    const [a, b] = [old.get(first), next.get(first)]
    const direction = restriction(a, b, entry)
    return direction ? change({ ...place, id: (b ?? a)?.id }, direction, a, b) : []
  })
}
