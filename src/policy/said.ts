import type { Meter } from './work'

const WORD = String.raw`[\p{L}\p{N}\p{M}_]`
const HAS_WORD = new RegExp(WORD, 'u')

// Punctuation ends a token unless more of the token lies beyond it, as in bob@x.co.uk or o'brien.
const JOINED_BEFORE = new RegExp(`${WORD}[.@+'’=%&-]{0,2}$`, 'u')
const JOINED_AFTER = new RegExp(`^(?:[.@+=%&-]{0,2}${WORD}|['’](?!s(?!${WORD}|@))${WORD})`, 'u')

// Digits are also joined in 1,200 and 12:30 and 3/4, and changed by a sign or a point before them.
const NUMBER_BEFORE = /(?:\d[,:/]|[.−-])$/
const NUMBER_AFTER = /^[,:/]\d/

/** Lower case, except where two different capitals share one small letter: the Kelvin sign must not pass as a K. */
export const foldCase = (text: string): string =>
  text.replace(/[\p{Lu}ς]/gu, (letter) => {
    const small = letter === 'ς' ? 'σ' : letter.toLowerCase()
    return letter === 'ς' || small.toUpperCase() === letter ? small : letter
  })

/** Whether `value` stands as a whole token in one of `messages`, which have been through `foldCase`. */
export function isSaid(value: string, messages: Iterable<string>, meter: Meter): boolean {
  if (!HAS_WORD.test(value)) return false
  const token = foldCase(value)
  for (const message of messages) {
    if (token.length > message.length) {
      meter.spend(1)
      continue
    }
    // A long token can nearly match at every position.
    meter.spend(1 + (message.length / 256) * Math.max(1, token.length / 32))
    for (let at = message.indexOf(token); at >= 0; at = message.indexOf(token, at + 1)) {
      meter.spend(1 + token.length / 64)
      const end = at + token.length
      if (standsAlone(message.slice(Math.max(0, at - 4), at), token, message.slice(end, end + 4))) return true
    }
  }
  return false
}

function standsAlone(before: string, token: string, after: string): boolean {
  if (JOINED_BEFORE.test(before) || JOINED_AFTER.test(after)) return false
  if (/^\d/.test(token) && NUMBER_BEFORE.test(before)) return false
  return !(/\d/.test(token.slice(-1)) && NUMBER_AFTER.test(after))
}
