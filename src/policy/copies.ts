import { isLongerThan } from '../base/json'

export const REDACTED = '[redacted]'

/** A shorter value, such as `1` or `F`, is found everywhere by chance, and its gaps would give it away. */
const isDistinctive = (value: string): boolean => isLongerThan(value, 2)
/** A value of fewer letters and digits counts only as a word of its own: `Ann` is not in `Annual`. */
const MIN_LENGTH_INSIDE_WORDS = 9
/** Only this many leading characters of a value are looked for, which bounds the work at each place in a text. */
const MAX_COMPARED = 64
/** Values are indexed by a prefix of this length. */
const PREFIX_LENGTH = 2

const SIGNIFICANT = /[\p{L}\p{N}]/gu
/** Two characters that belong to one word or number. Scripts without case are often written without spaces. */
const JOINED = /^(?:\p{N}{2}|\p{Lu}\p{LC}|\p{Ll}{2})$/u

/** The letters and digits of a text, without case or accents, and where in the text each one starts and ends. */
function lettersOf(text: string): { letters: string; starts: number[]; ends: number[] } {
  const folded = { letters: '', starts: [] as number[], ends: [] as number[] }
  for (const { 0: character, index } of text.matchAll(SIGNIFICANT)) {
    const plain = (character < '\x80' ? character : character.normalize('NFKD').replace(/\p{M}/gu, '')).toLowerCase()
    folded.letters += plain
    for (let unit = 0; unit < plain.length; unit++) {
      folded.starts.push(index)
      folded.ends.push(index + character.length)
    }
  }
  return folded
}

/** Finds values again, whatever their case and punctuation: `123-45-6789` is also `123 45 6789`. */
export class Copies {
  readonly #whole = new Set<string>()
  readonly #folded = new Set<string>()
  /** The lengths of the values that start alike, longest first. */
  readonly #lengths = new Map<string, number[]>()

  constructor(values: Iterable<string>) {
    for (const value of values) {
      if (isDistinctive(value)) this.#whole.add(value)
      const letters = lettersOf(value).letters.slice(0, MAX_COMPARED)
      if (!isDistinctive(letters)) continue
      this.#folded.add(letters)
      const prefix = letters.slice(0, PREFIX_LENGTH)
      const lengths = this.#lengths.get(prefix) ?? []
      if (!lengths.includes(letters.length))
        this.#lengths.set(
          prefix,
          [...lengths, letters.length].sort((a, b) => b - a),
        )
    }
  }

  /** Whether all of a text or a number is one of the values. */
  has(value: string | number): boolean {
    return this.#whole.has(String(value)) || (typeof value === 'number' && this.#folded.has(String(value)))
  }

  /** The text with a mark in place of each copy. */
  removeFrom(text: string): string {
    if (this.#folded.size === 0) return text
    const { letters, starts, ends } = lettersOf(text)
    const isEdge = (at = 0): boolean => at === 0 || !JOINED.test(text.slice(at - 1, at + 1))
    let kept = ''
    let from = 0
    for (const [at, start] of starts.entries()) {
      const isCopy = (length: number): boolean =>
        at + length <= letters.length &&
        this.#folded.has(letters.slice(at, at + length)) &&
        (length >= MIN_LENGTH_INSIDE_WORDS || (isEdge(start) && isEdge(ends[at + length - 1])))
      const length = this.#lengths.get(letters.slice(at, at + PREFIX_LENGTH))?.find(isCopy)
      if (length === undefined) continue
      if (start >= from) kept += text.slice(from, start) + REDACTED
      // Where a long value ends is not known, so the rest goes with it.
      if (length === MAX_COMPARED) return kept
      from = Math.max(from, ends[at + length - 1] ?? 0)
    }
    return kept + text.slice(from)
  }
}
