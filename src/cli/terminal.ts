import { hiddenCharacters } from '../base/hidden'
import { escapeCharacter } from '../base/json'

const HIDDEN = hiddenCharacters('\t')

/** One line that cannot move the cursor, hide text or forge another line. The escapes are also valid in JSON. */
export const printable = (text: string): string => text.replace(HIDDEN, escapeCharacter)

export function printLines(lines: readonly string[], stream: NodeJS.WritableStream = process.stdout): void {
  stream.write(lines.map((line) => `${printable(line)}\n`).join(''))
}

/** Indented rows, with their columns lined up. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable))
  const widths: number[] = []
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length)
  }
  return cells.map((row) => `  ${row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join('  ')}`.trimEnd())
}

export const linesOf = (text: string): string[] => text.trimEnd().split(/\r?\n/)

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** Labels and their values, less those that have none. */
export const fields = (rows: readonly (readonly (string | null | undefined)[])[]): string[] =>
  columns(rows.filter((row): row is string[] => Boolean(row[1])))
