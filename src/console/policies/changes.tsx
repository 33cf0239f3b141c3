import type { PolicyChange, PolicyDiff } from '../../api/policy-diff'
import { DIRECTIONS } from '../../api/policy-diff'
import { same } from '../../authoring/diff/direction'
import { isObject, type Json } from '../../base/json'
import { Badge, Card, Status, toneOf } from '../ui/parts'
import { Value } from '../ui/text'

/** Of two rules or settings, only the members that differ. */
function differing(own: unknown, other: unknown): Json {
  if (!isObject(own) || !isObject(other)) return own as Json
  return Object.fromEntries(Object.entries(own).filter(([name, value]) => !same(value, other[name])))
}

const Side = ({ label, own, other }: { label: string; own: unknown; other: unknown }) =>
  own === undefined ? null : (
    <div class="inset">
      <span class="label">{label}</span>
      <Value value={differing(own, other)} />
    </div>
  )

function Change({ change: { stream, action, key, id, kind, direction, before, after } }: { change: PolicyChange }) {
  return (
    <li class="stack tight">
      <div class="row">
        <Status of={direction} />
        <b>{[stream, action, key, id].filter(Boolean).join(' › ')}</b>
      </div>
      <div class="pair">
        <Side label={kind === 'removed' ? 'Removed' : 'Before'} own={before} other={after} />
        <Side label={kind === 'added' ? 'Added' : 'After'} own={after} other={before} />
      </div>
    </li>
  )
}

/** What was loosened comes first: that is what a reviewer must not miss. */
export function Changes({ title, diff: { counts, changes } }: { title: string; diff: PolicyDiff }) {
  const tally = DIRECTIONS.filter((direction) => counts[direction] > 0).map((direction) => (
    <Badge tone={toneOf(direction)}>{`${counts[direction]} ${direction}`}</Badge>
  ))
  return (
    <Card title={title} aside={<div class="row">{tally}</div>}>
      {changes.length === 0 && <p class="muted">The two mean the same.</p>}
      <ul class="list">
        {DIRECTIONS.flatMap((wanted) => changes.filter(({ direction }) => direction === wanted)).map((change) => (
          <Change change={change} />
        ))}
      </ul>
    </Card>
  )
}
