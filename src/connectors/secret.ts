import { Buffer } from 'node:buffer'
import { isObject, type Json } from '../base/json'
import { isUrl } from '../base/url'

export interface Secret {
  readonly value: string
  /** The only origin that the value may be sent to. */
  readonly origin: string
  /** `basic` where the value is a name and password in base64, and `oauth` where it is a token that can be renewed. */
  readonly kind?: 'basic' | 'oauth' | undefined
  /** What the value was made from, which an upstream must not get to echo either. */
  readonly sources?: readonly string[]
}

export const mayGoTo = ({ origin }: Secret, url: string): boolean =>
  isUrl(origin) && new URL(origin).origin === new URL(url).origin

const REMOVED = '[secret]'

/** Each matches one character of a text, escaped or not. Encoders differ in what they escape, so we decode. */
const URL_CHARACTER = /%[\da-f]{2}|./gis
const JSON_CHARACTER = /\\u[\da-fA-F]{4}|\\["\\/]|./gs

function unescaped(character: string): string {
  if (character.length <= 2) return character.slice(-1)
  return String.fromCharCode(Number.parseInt(character.slice(character.startsWith('%') ? 1 : 2), 16))
}

/** Shorter pieces of base64 would match ordinary text. */
const SHORTEST_PIECE = 6

/** Inside a longer text, as in `Bearer VALUE`, base64 spells the value in one of three ways, by its offset. */
function base64Forms(bytes: Buffer): string[] {
  const pieces = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  )
  const whole = bytes.toString('base64')
  return [whole, whole.replaceAll('=', ''), ...pieces.filter(({ length }) => length >= SHORTEST_PIECE)].flatMap(
    (form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')],
  )
}

/** Longest first, so that no form is cut by a part of itself. */
function formsOf(secret: string): string[] {
  // One that is stored with its scheme, as in `Token VALUE`, is often echoed without it.
  const [, bare = secret] = /^\S+ +(\S{8,})$/.exec(secret) ?? []
  const forms = [...new Set([secret, bare])].flatMap((value) => {
    const bytes = Buffer.from(value)
    const hex = bytes.toString('hex')
    return [value, value.replaceAll(' ', '+'), hex, hex.toUpperCase(), ...base64Forms(bytes)]
  })
  return [...new Set(forms)].filter(Boolean).sort((left, right) => right.length - left.length)
}

function removeEscaped(text: string, character: RegExp, forms: readonly string[]): string {
  const written: string[] = text.match(character) ?? []
  const decoded = written.map(unescaped).join('')
  for (const form of forms) {
    for (let at = decoded.indexOf(form); at >= 0; at = decoded.indexOf(form, at + form.length)) {
      written.fill('', at, at + form.length)[at] = REMOVED
    }
  }
  return written.join('')
}

/** Removes a secret that an upstream echoed, from keys and values, in the encodings that servers use by accident. */
export function withoutSecret<Value extends Json>(value: Value, secret: string): Value {
  const forms = formsOf(secret)

  function fromText(text: string): string {
    let clean = forms.reduce((rest, form) => rest.replaceAll(form, REMOVED), text)
    if (clean.includes('%')) clean = removeEscaped(clean, URL_CHARACTER, forms)
    return clean.includes('\\') ? removeEscaped(clean, JSON_CHARACTER, forms) : clean
  }

  function from(item: Json): Json {
    if (typeof item === 'string') return fromText(item)
    if (typeof item === 'number') return String(item).includes(secret) ? REMOVED : item
    if (Array.isArray(item)) return item.map(from)
    if (!isObject(item)) return item
    return Object.fromEntries(Object.entries(item).map(([key, child]) => [fromText(key), from(child)]))
  }

  return from(value) as Value
}
