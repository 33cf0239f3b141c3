import { z } from 'zod'
import { Policy, type Stream } from '../compile'
import { compileContract } from '../contract'
import type { ContractDocument, PolicyDocument } from '../format'
import { DIRECTIONS, type Direction, restriction, same } from './direction'
import { type ById, CONTRACT_KEYS, type Compare, type ContractSide, STREAM_KEYS } from './keys'

const policyChange = z.object({
  stream: z.string().optional(),
  action: z.string().optional(),
  key: z.string().optional().describe('Absent when a whole stream or contract is added or removed.'),
  id: z.string().optional().describe('The rule, budget, requirement or monitor under that key.'),
  path: z.string().describe('All of the above, dotted.'),
  kind: z.enum(['added', 'removed', 'modified']),
  direction: z.enum(DIRECTIONS).describe('`changed` where the direction is not certain, or there is none.'),
  before: z.unknown().optional(),
  after: z.unknown().optional(),
})

export const policyDiff = z.object({
  version: z.literal(1),
  counts: z.object({ loosened: z.int(), tightened: z.int(), changed: z.int() }),
  changes: z.array(policyChange).describe("Stream by stream: its own keys, then each contract's."),
})

export type PolicyChange = z.infer<typeof policyChange>
export type PolicyDiff = z.infer<typeof policyDiff>

type Place = Pick<PolicyChange, 'stream' | 'action' | 'key' | 'id'>

/** What activating `after` would change. Both have passed `checkPolicy`; `before` is absent for a tenant's first. */
export function diffPolicies(before: PolicyDocument | undefined, after: PolicyDocument): PolicyDiff {
  const [old, next] = [new Policy(before ?? { version: 1, streams: {} }), new Policy(after)]
  const [oldRoles, nextRoles] = [old, next].map(({ document }) => [...new Set(document.roles)].sort())
  const changes = [
    ...(same(oldRoles, nextRoles) ? [] : [change({ key: 'roles' }, 'changed', before?.roles, after.roles)]),
    ...namesIn(old.document.streams, after.streams).flatMap((stream) => {
      const [a, b] = [old.stream(stream), next.stream(stream)]
      return a && b ? diffStreams(a, b) : change({ stream }, b ? 'loosened' : 'tightened', a?.document, b?.document)
    }),
  ]
  const counts = { loosened: 0, tightened: 0, changed: 0 }
  for (const { direction } of changes) counts[direction]++
  return { version: 1, counts, changes }
}

const namesIn = (before: object, after: object): string[] => Object.keys({ ...after, ...before })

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
  const contracts = namesIn(before.document.contracts, after.document.contracts).flatMap((action) => {
    const [a, b] = [old?.get(action), next?.get(action)]
    if (same(a, b)) return []
    if (!a || !b) return change({ stream, action }, b ? 'loosened' : 'tightened', a, b)
    return diffKeys(CONTRACT_KEYS, { stream, action }, sideOf(before, action, a), sideOf(after, action, b))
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
    if (typeof compare !== 'function') return diffEntries(compare, { ...place, key }, old as Entries, next as Entries)
    const direction = compare(before, after)
    return direction ? change({ ...place, key }, direction, old, next) : []
  })
}

type Entries = readonly { id: string }[] | undefined

function diffEntries({ entry }: ById, place: Place, before: Entries = [], after: Entries = []): PolicyChange[] {
  const byId = (entries: NonNullable<Entries>): Map<string, { id: string }> =>
    new Map(entries.map((each) => [each.id, each]))
  const [old, next] = [byId(before), byId(after)]
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((id) => {
    const direction = restriction(old.get(id), next.get(id), entry)
    return direction ? change({ ...place, id }, direction, old.get(id), next.get(id)) : []
  })
}
