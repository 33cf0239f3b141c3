/** Controls (a tab is harmless), line separators, and invisible characters, which include those that turn text. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`

/** One line that cannot move the cursor, hide text or forge another line. The escapes are also valid in JSON. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => character.split('').map(escaped).join(''))

export function printLines(lines: readonly string[], stream: NodeJS.WritableStream = process.stdout): void {
  stream.write(lines.map((line) => `${printable(line)}\n`).join(''))
}

/** Indented rows, with the second column lined up. */
export function columns(rows: readonly (readonly [string, string])[]): string[] {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`)
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
