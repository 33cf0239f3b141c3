import { isObject, type Json } from '../../base/json'
import { type Piece, piecesOf } from './hidden'
import { grouped } from './words'

function Marked({ kind, text }: Piece) {
  if (kind === 'plain') return <>{text}</>
  return (
    <mark class={kind} title={kind === 'hidden' ? 'An invisible character' : 'This word mixes alphabets'}>
      {text}
    </mark>
  )
}

/** Anything that an agent, a tool or a user wrote: whole, as text, and unable to reorder what is around it. */
export const Text = ({ value }: { value: string }) => (
  <bdi dir="ltr" class="text">
    {piecesOf(value).map((piece) => (
      <Marked {...piece} />
    ))}
  </bdi>
)

/** Without quotes, these could not be told from a number, a constant, or the same text with less space. */
const AMBIGUOUS = /^$|^\s|\s$|^["“]|^(?:-?\d[\d,.eE+-]*|true|false|null)$/

const Literal = ({ value }: { value: string }) =>
  AMBIGUOUS.test(value) ? (
    <q>
      <Text value={value} />
    </q>
  ) : (
    <Text value={value} />
  )

/** Four digits are read at a glance, and may be a year. */
const GROUPED_FROM = 10_000

/** JSON for people: names and values, in full. */
export function Value({ value }: { value: Json }) {
  if (typeof value === 'string') return <Literal value={value} />
  if (typeof value === 'number' && Math.abs(value) >= GROUPED_FROM)
    return <span class="constant">{grouped(value)}</span>
  if (typeof value !== 'object' || value === null) return <span class="constant">{String(value)}</span>
  if (Object.keys(value).length === 0) return <i class="muted">{isObject(value) ? 'no fields' : 'empty list'}</i>
  if (!isObject(value)) {
    return (
      <ol class="items">
        {value.map((item) => (
          <li>
            <Value value={item} />
          </li>
        ))}
      </ol>
    )
  }
  return (
    <dl class="fields">
      {Object.entries(value).map(([name, member]) => (
        <div>
          <dt>
            <Literal value={name} />
          </dt>
          <dd>
            <Value value={member} />
          </dd>
        </div>
      ))}
    </dl>
  )
}
