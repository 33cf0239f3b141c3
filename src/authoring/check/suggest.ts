const MAX_COMPARED = 2000
const MAX_LENGTH = 64
const MAX_LISTED = 12

export const quoted = (name: string): string => `\`${name.length > 80 ? `${name.slice(0, 80)}…` : name}\``

export function listed(names: readonly string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : ''
  return names.slice(0, MAX_LISTED).map(quoted).join(', ') + more
}

/** " Did you mean `x`?", or nothing when no known name is close. */
export function didYouMean(name: string, known: readonly string[]): string {
  const word = name.toLowerCase()
  if (word.length > MAX_LENGTH) return ''
  let best: string | undefined
  let allowed = Math.min(3, Math.max(1, Math.floor(word.length / 3)))
  for (const candidate of known.slice(0, MAX_COMPARED)) {
    const edits = distance(word, candidate.toLowerCase(), allowed)
    if (edits > allowed) continue
    best = candidate
    allowed = edits - 1
  }
  best ??= word.length > 2 ? known.find((candidate) => candidate.toLowerCase().startsWith(word)) : undefined
  return best === undefined ? '' : ` Did you mean ${quoted(best)}?`
}

/** Insertions, deletions, changes and swaps of neighbours. Gives up past `limit`. */
function distance(a: string, b: string, limit: number): number {
  if (Math.abs(a.length - b.length) > limit) return Infinity
  const cell = (row: readonly number[], column: number): number => row[column] ?? Infinity
  let older: number[] = []
  let above = Array.from({ length: b.length + 1 }, (_, column) => column)
  for (let i = 1; i <= a.length; i++) {
    const row = [i]
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(older, j - 2) + 1 : Infinity
      const change = cell(above, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1)
      row.push(Math.min(swap, change, cell(above, j) + 1, cell(row, j - 1) + 1))
    }
    if (Math.min(...row) > limit) return Infinity
    older = above
    above = row
  }
  return cell(above, b.length)
}
