import { isObject, type Json } from '../base/json'
import { messageOf } from '../base/problem'
import type { ScreenDocument } from './format'
import { matches } from './pattern'
import { BENIGN_INVISIBLES, SCREEN_SETS } from './screen-sets'
import { Meter } from './work'

/** Why a value is refused, or nothing. The reason never quotes the text: it would carry the text past the screen. */
export function screen({ sets = [], patterns = [], max_length }: ScreenDocument, value: Json): string | undefined {
  const meter = new Meter()
  try {
    for (const text of stringsIn(value)) {
      if (max_length !== undefined && text.length > max_length && [...text].length > max_length) {
        return `holds a string longer than ${max_length} characters`
      }
      const set = sets.find((name) => {
        const seen = name === 'invisible-unicode' ? text.replace(BENIGN_INVISIBLES, '·') : text
        return SCREEN_SETS[name].some((pattern) => pattern.test(seen))
      })
      if (set) return `matches the screen's ${set} set`
      const index = patterns.findIndex((pattern) => matches(pattern, text, meter))
      if (index >= 0) return `matches the screen's pattern ${index + 1}`
    }
  } catch (error) {
    return `could not be screened: ${messageOf(error)}`
  }
  return undefined
}

/** Keys as well as values. */
function stringsIn(value: Json, found: string[] = []): string[] {
  if (typeof value === 'string') found.push(value)
  else if (typeof value === 'object' && value !== null) {
    for (const member of isObject(value) ? Object.entries(value).flat() : value) stringsIn(member, found)
  }
  return found
}
