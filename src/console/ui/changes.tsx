import { canonical } from '../../base/hash'
import { isObject, type Json, type JsonPath } from '../../base/json'
import { Text, Value } from './text'
import { pathLabel } from './words'

export interface Change {
  readonly path: JsonPath
  readonly before: Json | undefined
  readonly after: Json | undefined
}

/** Every place where two values differ. A list whose length has changed differs as a whole. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path: JsonPath = []): Change[] {
  if (isObject(before) && isObject(after)) {
    const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))]
    const names = [...new Set([...old.keys(), ...now.keys()])]
    return names.flatMap((name) => changesBetween(old.get(name), now.get(name), [...path, name]))
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((item, index) => changesBetween(item, after[index], [...path, index]))
  const same = before !== undefined && after !== undefined && canonical(before) === canonical(after)
  return same || before === after ? [] : [{ path, before, after }]
}

const Side = ({ label, tone, value }: { label: string; tone: string; value: Json | undefined }) => (
  <div class={`inset ${tone}`}>
    <span class="label">{label}</span>
    {value === undefined ? <i class="muted">not there</i> : <Value value={value} />}
  </div>
)

/** Old against new. */
export function Changes({ before, after }: { before: Json; after: Json }) {
  const changes = changesBetween(before, after)
  if (changes.length === 0) return <p class="muted">Nothing is changed.</p>
  return (
    <ul class="changes">
      {changes.map((change) => (
        <li>
          <b>
            <Text value={pathLabel(change.path)} />
          </b>
          <Side label="Was" tone="plain" value={change.before} />
          <Side label="Now" tone="warn" value={change.after} />
        </li>
      ))}
    </ul>
  )
}
