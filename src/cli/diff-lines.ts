import { stringify } from 'yaml'
import type { PolicyChange, PolicyDiff } from '../api/policy-diff'
import { linesOf } from './terminal'

const placeOf = ({ stream, action }: PolicyChange): string =>
  stream === undefined ? 'The policy' : action === undefined ? `Stream ${stream}` : `Contract ${stream}.${action}`

const side = (sign: string, value: unknown): string[] =>
  value === undefined
    ? []
    : linesOf(stringify(value, { lineWidth: 0, aliasDuplicateObjects: false })).map((line) => `      ${sign} ${line}`)

/** Changes under their stream or contract. What was loosened is in capitals, so that it shows without colour. */
export function diffLines({ changes, counts, lost }: PolicyDiff): string[] {
  if (changes.length === 0) return ['No difference.']
  const lines: string[] = []
  let place = ''
  for (const change of changes) {
    const { direction, key, id, kind, before, after } = change
    if (placeOf(change) !== place) {
      place = placeOf(change)
      lines.push(place)
    }
    const what = [key, id, kind].filter(Boolean).join(' ')
    lines.push(
      `  ${direction === 'loosened' ? 'LOOSENED' : direction}: ${what}`,
      ...side('-', before),
      ...side('+', after),
    )
  }
  return [
    ...lines,
    ...lost.map((sentence) => `LOST: ${sentence}`),
    `${counts.loosened} loosened, ${counts.tightened} tightened, ${counts.changed} changed`,
  ]
}
