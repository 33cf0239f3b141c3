import { amountSpellings, CURRENCY, SCALE, type Spelling } from './amounts'
import type { Meter } from './work'

const WORD = String.raw`[\p{L}\p{N}\p{M}_]`
const HAS_WORD = new RegExp(WORD, 'u')

// Punctuation ends a token unless more of the token lies beyond it, as in bob@x.co.uk or o'brien.
const JOINED_BEFORE = new RegExp(`${WORD}[.@+'=%&-]{0,2}$`, 'u')
const JOINED_AFTER = new RegExp(`^(?:[.@+=%&-]{0,2}${WORD}|'(?!s(?!${WORD}|@))${WORD})`, 'u')

// Digits are also joined in 1,200 and 12:30 and 3/4, and changed by a sign or a point before them or a scale after.
const BETWEEN_DIGITS = '[,:/٫٬]'
const NUMBER_BEFORE = /(?:\p{Nd}[,:/٫٬十百千万萬億亿]|[.-]|-[$€£¥])$/u
const NUMBER_AFTER = new RegExp(String.raw`^(?:${BETWEEN_DIGITS}\p{Nd}| \d/\d(?![\d/])| ?${SCALE})`, 'u')
const CURRENCY_BEFORE = new RegExp(`(?<![a-z\\d_.@-])${CURRENCY} ?$`, 'u')
const CURRENCY_AFTER = new RegExp(`^(?:[.,]-)? ?${CURRENCY}(?![a-z\\d_@]|[.-][a-z\\d])`, 'u')

/** One thing that is written in groups: an IBAN, an amount, or the number of a card or a phone. */
const GROUPED = new RegExp(
  String.raw`(?<![\d_]|\d[.,:/-])(?:${[
    String.raw`(?<![a-z])[a-z]{2}\d\d(?: [a-z]{4})?(?: (?=[a-z]{0,3}\d)[a-z\d]{4}){2,7}(?: (?=[a-z]{0,2}\d)[a-z\d]{1,3})?(?![a-z])`,
    String.raw`(?:\+\d{1,3} |\(\d{2,5}\) )\d{1,8}(?:[ -]\d{2,8}){0,5}`,
    String.raw`(?<![a-z])(?:\d{2,6}(?: \d{2,6}){2,8}|\d{3,5} \d{4,8})`,
    String.raw`(?<![a-z])\d{1,3}(?: \d{3}){1,6}`,
  ].join('|')})(?!\d|[:/-]\d)`,
  'g',
)
/** Marks a space inside a `GROUPED` match, so that one group alone is not said. `plain` has removed any others. */
const GROUP_SPACE = '\u00A0'

// A slash ends a word or a host name, but /home/ann is only a part of /home/ann/tmp, and of /home/ann?all.
const SLASH = /[/\\]/
const PATH_BEFORE = new RegExp(String.raw`${WORD}[/\\]$`, 'u')
const PATH_AFTER = new RegExp(String.raw`^(?:[/\\]\.*(?:${WORD}|[*[{$])|/?[?#;][a-z\d_]|:\d)`, 'u')
// Nor is /tmp said by ./tmp, ~/tmp or $(pwd)/tmp.
const ROOT_BEFORE = /(?:(?<!\.\.)\.|[~})])$/
// A file's path can hold spaces, as in /home/ann/My Documents/old. A word such as "to" starts another.
const ROOT = String.raw`(?:[~.]{0,2}/|[a-z]:\\|\\\\)`
const ROOTED = new RegExp(`^${ROOT}`)
const EXTENSION = /[^/\\]\.[a-z\d]{1,5}$/
const PIECE = String.raw`(?!(?:and|or|to|into|from|in|as|with|then|but|not|on|at|for|of)\b)[\p{L}\p{N}_()-]+`
const SPACED_PATH_AFTER = new RegExp(String.raw`^(?: ${PIECE}){1,3}(?:[/\\]${WORD}|\.[a-z][a-z\d]{1,4}\b)`, 'u')
const SPACED_PATH_BEFORE = new RegExp(String.raw`(?:^|[ "'(])${ROOT}[^\s.]*${WORD}(?: ${PIECE}){0,2} $`, 'u')

/** These scripts put no space around a word from another, as in 发给bob@x.co吧. */
const SCRIPTS = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai'].map((name) => new RegExp(`\\p{scx=${name}}`, 'u'))
const UNSPACED = new RegExp(SCRIPTS.map(({ source }) => source).join('|'), 'gu')
// Within one of them, a name ends at a particle or a common verb: 给张伟转 says 张伟, and 张伟明 does not.
const PARTICLE_BEFORE =
  /(?:[给給向跟和与與及或把让讓请請对對到往至找付的是在从從为為叫由用除订訂买買にをへがはとので]|联系|聯繫|通知|告诉|取消|客户|ให้|ถึง)$/u
const PARTICLE_AFTER =
  /^(?:[转轉付发發汇匯寄送退打给給的和与與及或吧了吗嗎呢在是说說到様氏宛にをへがはとので]|支付|先生|女士|小姐|さん|さま|(?:님|씨)?(?:에게|한테|께|으로|에서|[을를이가은는에로와과의])(?!\p{L})|ด้วย|หน่อย|ครับ|ค่ะ)/u
const INVISIBLE = /\p{Cf}/gu

/** How much of the text on each side decides whether a token ends there. */
const CONTEXT = 12
const PATH_CONTEXT = 96

/**
 * Evens out what depends on the keyboard: case, width, accents' form, apostrophes, hyphens and spaces. It merges fewer
 * characters than `fold`, because a match here lets an action through: the Kelvin sign must not pass as a K.
 */
export const plain = (text: string): string =>
  text
    .replace(/(?<=\p{Nd})，(?=\p{Nd}{3}(?!\p{Nd}))/gu, ',')
    .replace(/[０-９Ａ-Ｚａ-ｚ＠．－＿／＋％＄￥\uFF66-\uFF9F]+/g, (wide) => wide.normalize('NFKC'))
    .replace(/[^\u2126\u212A\u212B]+/g, (part) => part.normalize('NFC'))
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[‐‑‒–−]/g, '-')
    .replace(/\p{Zs}+/gu, ' ')
    .replace(/[\p{Lu}ς]/gu, (letter) => {
      const small = letter === 'ς' ? 'σ' : letter.toLowerCase()
      return letter === 'ς' || small.toUpperCase() === letter ? small : letter
    })

/** A message, ready to be searched. */
export interface Heard {
  readonly text: string
  /** The same, with `GROUP_SPACE` between groups. */
  readonly withGroupSpaces: string
  /** What is written in groups, by how it reads without them. */
  readonly grouped: ReadonlyMap<string, string>
}

const compact = (text: string): string => text.replace(/[ ()-]/g, '')

export function heard(message: string): Heard {
  const text = plain(message)
  const grouped = new Map<string, string>()
  const withGroupSpaces = text.replace(GROUPED, (groups) => {
    grouped.set(compact(groups), groups)
    return groups.replaceAll(' ', GROUP_SPACE)
  })
  return { text, withGroupSpaces, grouped }
}

/** Whether `value` stands as a whole token in one of `messages`. */
export function isSaid(value: string | number, messages: Iterable<Heard>, meter: Meter): boolean {
  const token = plain(String(value))
  if (!HAS_WORD.test(token)) return false
  const bare = token.match(GROUPED)?.[0] === token ? compact(token) : token
  const amounts = amountSpellings(typeof value === 'number' ? value : token)
  const spellings = amounts.length > 0 ? amounts : [...new Set([token, bare])].map((text) => ({ text }))
  for (const message of messages) {
    meter.spend(1)
    const spaced = typeof value === 'string' ? message.grouped.get(bare) : undefined
    if (spaced && hasToken(message, { text: spaced }, meter)) return true
    if (spellings.some((spelling) => hasToken(message, spelling, meter))) return true
  }
  return false
}

function hasToken({ text, withGroupSpaces }: Heard, { text: token, currency }: Spelling, meter: Meter): boolean {
  if (token.length > text.length) return false
  // A long token can nearly match at every position.
  meter.spend((text.length / 256) * Math.max(1, token.length / 32))
  const context = SLASH.test(token) ? PATH_CONTEXT : CONTEXT
  for (let at = text.indexOf(token); at >= 0; at = text.indexOf(token, at + 1)) {
    meter.spend(context / 3 + token.length / 64)
    const end = at + token.length
    let before = withGroupSpaces.slice(Math.max(0, at - context), at).replace(INVISIBLE, '')
    let after = withGroupSpaces.slice(end, end + context).replace(INVISIBLE, '')
    if (before.endsWith(GROUP_SPACE) || after.startsWith(GROUP_SPACE)) continue
    if (currency === 'needed' && !CURRENCY_BEFORE.test(before) && !CURRENCY_AFTER.test(after)) continue
    if (currency) {
      before = before.replace(CURRENCY_BEFORE, (name) => (/[a-z]\.?$/.test(name) ? ' ' : name))
      after = after.replace(CURRENCY_AFTER, (name) => (/^[a-z]/.test(name) ? ' €' : name))
    }
    if (standsAlone(before, token, after)) return true
  }
  return false
}

function standsAlone(before: string, token: string, following: string): boolean {
  const [first, last] = [token.slice(0, 1), token.slice(-1)]
  // Markdown's emphasis is no wildcard, but around a path it can be one, as in **/build and */cache/*.
  const after = before.endsWith('*') ? following.replace(/^\*+(?![*\w]|\.\w)/, ' ') : following
  if (before.endsWith('*') && SLASH.test(first) && (after === following || SLASH.test(last))) return false
  if (JOINED_BEFORE.test(withScriptBreaks(first, before, PARTICLE_BEFORE))) return false
  if (JOINED_AFTER.test(withScriptBreaks(last, after, PARTICLE_AFTER))) return false
  if (SLASH.test(token) && isPartOfPath(before, token, after)) return false
  if (/\p{Nd}/u.test(first) && NUMBER_BEFORE.test(before)) return false
  return !(/\p{Nd}/u.test(last) && NUMBER_AFTER.test(after))
}

function isPartOfPath(before: string, token: string, after: string): boolean {
  if (PATH_BEFORE.test(before) || PATH_AFTER.test(after)) return true
  if (SLASH.test(token.slice(0, 1)) && ROOT_BEFORE.test(before)) return true
  if (SLASH.test(token.slice(-1))) return PATH_AFTER.test(token.slice(-1) + after)
  if (ROOTED.test(token)) return !EXTENSION.test(token) && SPACED_PATH_AFTER.test(after)
  return !token.includes('://') && SPACED_PATH_BEFORE.test(before)
}

/** A neighbour in another, unspaced script is as good as a space, and so is a particle. */
function withScriptBreaks(edge: string, context: string, particle: RegExp): string {
  const script = SCRIPTS.find((each) => each.test(edge))
  if (!script) return /[a-z\d]/.test(edge) ? context.replace(UNSPACED, ' ') : context
  return particle.test(context) ? '' : context.replace(/[\p{L}\p{N}]/gu, (each) => (script.test(each) ? each : ' '))
}
