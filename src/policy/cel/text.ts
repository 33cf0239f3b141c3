import { type CelFunc, CelScalar, celMethod, listType } from '@bufbuild/cel'

const { INT, STRING } = CelScalar

/** The UTF-16 offset of the character at `index`. */
function unitsAt(text: string, index: bigint): number {
  let [units, left] = [0, Number(index)]
  for (; left > 0 && units < text.length; left--) units += (text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1
  if (left !== 0) throw new Error(`the index ${index} is out of range`)
  return units
}

const indexAt = (text: string, units: number): bigint =>
  units < 0 ? -1n : BigInt(text.slice(0, units).replace(/[\uDC00-\uDFFF]/g, '').length)

function substring(this: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) throw new Error(`the range ${start} to ${end} runs backwards`)
  return this.slice(unitsAt(this, start), end === undefined ? undefined : unitsAt(this, end))
}

function charAt(this: string, index: bigint): string {
  const code = this.codePointAt(unitsAt(this, index))
  return code === undefined ? '' : String.fromCodePoint(code)
}

function indexOf(this: string, part: string, from = 0n): bigint {
  return indexAt(this, this.indexOf(part, unitsAt(this, from)))
}

function lastIndexOf(this: string, part: string, from?: bigint): bigint {
  return indexAt(this, this.lastIndexOf(part, from === undefined ? undefined : unitsAt(this, from)))
}

function split(this: string, separator: string, most = -1n): string[] {
  const parts = separator === '' ? [...this] : this.split(separator)
  if (most < 0n || most >= parts.length) return parts
  const last = Number(most) - 1
  return last < 0 ? [] : [...parts.slice(0, last), parts.slice(last).join(separator)]
}

/** The library's versions count UTF-16 units, though `size` counts characters, and its `split` drops text past a limit. */
export const textFunctions: CelFunc[] = [
  celMethod('substring', STRING, [INT], STRING, substring),
  celMethod('substring', STRING, [INT, INT], STRING, substring),
  celMethod('charAt', STRING, [INT], STRING, charAt),
  celMethod('indexOf', STRING, [STRING], INT, indexOf),
  celMethod('indexOf', STRING, [STRING, INT], INT, indexOf),
  celMethod('lastIndexOf', STRING, [STRING], INT, lastIndexOf),
  celMethod('lastIndexOf', STRING, [STRING, INT], INT, lastIndexOf),
  celMethod('split', STRING, [STRING], listType(STRING), split),
  celMethod('split', STRING, [STRING, INT], listType(STRING), split),
]
