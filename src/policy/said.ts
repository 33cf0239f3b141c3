import type { Meter } from './work'

const WORD = String.raw`[\p{L}\p{N}\p{M}_]`
const HAS_WORD = new RegExp(WORD, 'u')

// Punctuation ends a token unless more of the token lies beyond it, as in bob@x.co.uk or o'brien.
const JOINED_BEFORE = new RegExp(`${WORD}[.@+'’=%&‐‑-]{0,2}$`, 'u')
const JOINED_AFTER = new RegExp(`^(?:[.@+=%&‐‑-]{0,2}${WORD}|['’](?!s(?!${WORD}|@))${WORD})`, 'u')

// Digits are also joined in 1,200 and 12:30 and 3/4, and changed by a sign or a point before them.
const BETWEEN_DIGITS = String.raw`[,:/٫٬\u00A0\u2009\u202F]`
const NUMBER_BEFORE = new RegExp(String.raw`(?:\p{Nd}${BETWEEN_DIGITS}|[.−–-])$`, 'u')
const NUMBER_AFTER = new RegExp(String.raw`^(?:${BETWEEN_DIGITS}\p{Nd}|[十百千万萬億亿천만억])`, 'u')

// A slash ends a word or a host name, but /home/ann is only a part of /home/ann/tmp.
const SLASH = /[/\\]/
const PATH_BEFORE = new RegExp(String.raw`${WORD}[/\\]$`, 'u')
const PATH_AFTER = new RegExp(String.raw`^[/\\]\.*(?:${WORD}|[*[{$])`, 'u')
// Nor is /tmp said by ./tmp, ~/tmp or $(pwd)/tmp.
const ROOT_BEFORE = /(?:(?<!\.\.)\.|[~})])$/

/** These scripts put no space around a word from another, as in 发给bob@x.co吧. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}]/gu
const INVISIBLE = /\p{Cf}/gu

/** How much of the text on each side decides whether a token ends there. */
const CONTEXT = 12

/** Lower case, except where two different capitals share one small letter: the Kelvin sign must not pass as a K. */
export const foldCase = (text: string): string =>
  text.replace(/[\p{Lu}ς]/gu, (letter) => {
    const small = letter === 'ς' ? 'σ' : letter.toLowerCase()
    return letter === 'ς' || small.toUpperCase() === letter ? small : letter
  })

/** Whether `value` stands as a whole token in one of `messages`, which have been through `foldCase`. */
export function isSaid(value: string | number, messages: Iterable<string>, meter: Meter): boolean {
  const tokens =
    typeof value === 'number' ? spellingsOf(value) : [foldCase(value)].filter((text) => HAS_WORD.test(text))
  for (const message of messages) {
    meter.spend(1)
    if (tokens.some((token) => holdsToken(message, token, meter))) return true
  }
  return false
}

/** People write the amount 1200.5 as 1200.50 and 1,200.50 too. Never as 1.200, which half the world reads as 1.2. */
function spellingsOf(number: number): string[] {
  const [, whole, fraction = ''] = /^(-?\d+)(?:\.(\d+))?$/.exec(String(number)) ?? []
  if (whole === undefined) return [String(number)]
  const wholes = new Set([whole, whole.replace(/\B(?=(?:\d{3})+$)/g, ',')])
  const endings = new Set([fraction, fraction.padEnd(1, '0'), fraction.padEnd(2, '0')])
  return [...wholes].flatMap((start) => [...endings].map((ending) => (ending ? `${start}.${ending}` : start)))
}

function holdsToken(message: string, token: string, meter: Meter): boolean {
  if (token.length > message.length) return false
  // A long token can nearly match at every position.
  meter.spend((message.length / 256) * Math.max(1, token.length / 32))
  for (let at = message.indexOf(token); at >= 0; at = message.indexOf(token, at + 1)) {
    meter.spend(4 + token.length / 64)
    const end = at + token.length
    const [before, after] = [message.slice(Math.max(0, at - CONTEXT), at), message.slice(end, end + CONTEXT)]
    if (standsAlone(before.replace(INVISIBLE, ''), token, after.replace(INVISIBLE, ''))) return true
  }
  return false
}

function standsAlone(before: string, token: string, following: string): boolean {
  const [first, last] = [token.slice(0, 1), token.slice(-1)]
  // Markdown's emphasis is no wildcard, but around a path it can be one, as in **/build and */cache/*.
  const after = before.endsWith('*') ? following.replace(/^\*+(?![*\w]|\.\w)/, ' ') : following
  if (before.endsWith('*') && SLASH.test(first) && (after === following || SLASH.test(last))) return false
  if (JOINED_BEFORE.test(seenFrom(first, before)) || JOINED_AFTER.test(seenFrom(last, after))) return false
  if (SLASH.test(token) && (PATH_BEFORE.test(before) || PATH_AFTER.test(after))) return false
  if ((SLASH.test(first) && ROOT_BEFORE.test(before)) || (SLASH.test(last) && PATH_AFTER.test(last + after)))
    return false
  if (/\p{Nd}/u.test(first) && NUMBER_BEFORE.test(before)) return false
  return !(/\p{Nd}/u.test(last) && NUMBER_AFTER.test(after))
}

/** To a Latin letter or a digit, a neighbour in an unspaced script is as good as a space. */
const seenFrom = (edge: string, context: string): string =>
  /[a-z\d]/.test(edge) ? context.replace(UNSPACED, ' ') : context
