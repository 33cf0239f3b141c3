import { LinkifyIt } from 'linkify-it'
import tlds from 'tlds' with { type: 'json' }
import { isUrl } from '../base/url'

const linkify = new LinkifyIt({ fuzzyLink: true, fuzzyIP: true, urlAuth: true, tlds })

// What a browser accepts in a host: it drops invisible characters, decodes %xx and reads three other marks as dots.
const HOST = String.raw`[\p{L}\p{N}\p{M}\p{Cf}_%.。．｡\u24B6-\u24E9-]+`
const NAME_WITH_SYMBOLS = String.raw`${HOST}(?:\p{So}+${HOST})*`
const LEADING_HOST = new RegExp(String.raw`^(?:\[[\da-f:.]+\]|${HOST})`, 'iu')
const AUTHORITY = /(?:(?:https?|wss?|ftp):[/\\]*|(?:[a-z]:|^|[\s("'=])\/\/)([^\s/\\?#<>"]*)/gi
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]`
const HAS_UNSPACED = new RegExp(UNSPACED, 'u')
/** Where a reader sees a link end though no space follows: at a change of script, or at punctuation. */
const BREAKS = new RegExp(
  String.raw`(?<=${UNSPACED}[。｡]?)(?=[a-z\d])|(?<=[a-z\d])(?=[。｡]?${UNSPACED})|(?=["'\x60|,;()[\]{}«»\u2014\u2015\u201C-\u2026\u3001\u3003\u3008-\u301F\uFF01-\uFF0C\uFF1A-\uFF20])`,
  'giu',
)
const PROSE_AFTER_NAME = new RegExp(String.raw`(?<=\.[a-z]{2,63})[。｡]?${UNSPACED}[^.．]*$`, 'iu')
const PROSE_BEFORE_NAME = new RegExp(String.raw`^.*${UNSPACED}(?=www\.)`, 'iu')
/** A URL parser takes quadratic time over a long name that is not ASCII. */
const MAX_PARSED = 1024
const DOMAIN_OR_ADDRESS = /\.[a-z][a-z\d-]+(?:$|[%_])|^(?:\d+\.){3}\d+$/
const TLDS = new Set(tlds.map(normalise))

/**
 * The host names of the links in a text. Where a name could be a link, as `notes.zip` or the domain of a mail
 * address could, it is listed: a rule over too many hosts asks, and a rule over too few leaks.
 */
export const hostsIn = (text: string): string[] => [...new Set([...linkedHosts(text), ...hostsOfWhole(text)])]

/** A mail address that stands alone, where no program would take its domain for a link. */
const MAIL_ADDRESS = /(?<=^|[\s(<,;"'])(?!www\.)[\w.+-]{1,64}@[a-z\d.-]{1,255}(?=[.!?:]?(?:$|[\s)>,;"']))/gi

/** As `hostsIn`, less the domains of plain mail addresses, and bare names such as notes.pdf that lead nowhere. */
export function linksIn(text: string): string[] {
  const leadsSomewhere = (host: string): boolean =>
    hasKnownEnding(host) || !/^(?!www\.)[\w.-]+\.[a-z][a-z\d]*$/.test(host)
  const bare = linkedHosts(text.replace(MAIL_ADDRESS, ' ')).filter(leadsSomewhere)
  return [...new Set([...bare, ...hostsOfWhole(text), ...hostsAfterScheme(text), ...hostsAfterScheme(rendered(text))])]
}

function linkedHosts(text: string): string[] {
  const disguised = /[&\\\p{So}]/u.test(text) ? hostsAs(rendered(text), NAME_WITH_SYMBOLS) : []
  return [...hostsAs(text, HOST), ...disguised, ...(HAS_UNSPACED.test(text) ? unbrokenHosts(text) : [])]
}

/** A chat program knows no change of script, so it links 例子example.com whole. */
const unbrokenHosts = (text: string): string[] =>
  (linkify.match(text) ?? []).flatMap(({ schema, raw }) => {
    const name = schema === 'mailto:' ? raw.slice(raw.lastIndexOf('@') + 1) : schema === '' ? raw : ''
    const written = LEADING_HOST.exec(name.replace(PROSE_BEFORE_NAME, ''))?.[0]
    return written ? normalise(written) : []
  })

/** A tool may take the whole text for a URL. A parser then drops tabs and line ends, and allows anything before an @. */
function hostsOfWhole(text: string): string[] {
  if (!/[\s<>"]/.test(text)) return []
  const [, authority = ''] =
    /^[\p{Cc} ]*(?:https?|wss?|ftp):[/\\]*([^/\\?#]*)/iu.exec(text.replace(/[\t\n\r\uFEFF]/g, '')) ?? []
  const url = `http://${authority.slice(authority.lastIndexOf('@') + 1)}`
  // A second link on the next line reads as an empty port.
  if (/https?:$/i.test(authority) || (url.length < MAX_PARSED ? !isUrl(url) : / [!-~]/.test(url))) return []
  // A name with no dot is more likely a mention, as in "ask @ann".
  return linkedHosts(url).filter((host) => /[.[]/.test(host))
}

const hostsAs = (text: string, namePattern: string): string[] => [
  ...hostsAfterScheme(text),
  ...bareHosts(withoutPaths(text.replace(BREAKS, ' ')), namePattern),
]

/** The library says where each link ends. What lies in its path is no host, as in example.com/notes.zip. */
function withoutPaths(text: string): string {
  let [rest, from] = ['', 0]
  // It would end a path at the dash of Q1–Q2.pdf.
  const joined = text.replace(/(?<=\w)[–’](?!www\.)(?=\w)/gi, '-')
  for (const { schema, index, raw, lastIndex } of linkify.match(joined) ?? []) {
    const path = schema === 'mailto:' ? -1 : raw.search(/(?<![:/]|^)[/?#]/)
    if (path < 0) continue
    rest += `${text.slice(from, index + path)} `
    from = lastIndex
  }
  return rest + text.slice(from)
}

const ENTITIES: Readonly<Record<string, string>> = { period: '.', commat: '@', colon: ':', sol: '/', percnt: '%' }

/** The text as other programs will read it: HTML and Markdown undo escapes, and a URL parser reads ™ as tm. */
function rendered(text: string): string {
  const character = (code: number): string => (code <= 0x10ffff ? String.fromCodePoint(code) : ' ')
  return text
    .replace(/&#(x[\da-f]+|\d+);?/gi, (_, code: string) => character(Number(`0${code}`)))
    .replace(/&(period|commat|colon|sol|percnt);/g, (_, name: string) => ENTITIES[name] ?? '')
    .replace(/\\([.@:_-])/g, '$1')
    .replace(/\p{So}/gu, (symbol) => symbol.normalize('NFKC'))
}

function* hostsAfterScheme(text: string): Generator<string> {
  for (const { 1: authority = '' } of text.matchAll(AUTHORITY)) {
    const afterUser = authority.slice(authority.lastIndexOf('@') + 1)
    const written = LEADING_HOST.exec(afterUser)?.[0] ?? afterUser
    if (written) yield normalise(withoutProse(written))
  }
}

const hasKnownEnding = (host: string): boolean => TLDS.has(host.slice(host.lastIndexOf('.') + 1))

/** In https://example.com获取详情 the rest is prose, since no top-level domain is spelt so. In example.com。中国 it is not. */
function withoutProse(written: string): string {
  if (written.length >= MAX_PARSED) return written
  return hasKnownEnding(normalise(written)) ? written : written.replace(PROSE_AFTER_NAME, '')
}

/** Wider than the library, which passes over a name that has an unknown ending or odd characters in or around it. */
function* bareHosts(text: string, namePattern: string): Generator<string> {
  const names = new RegExp(namePattern, 'gu')
  for (let name = names.exec(text); name; name = names.exec(text)) {
    if (isMailbox(name[0], text.slice(names.lastIndex, names.lastIndex + 3))) continue
    const written = trimPunctuation(name[0])
    const host = /[.。．｡%]/.test(written) ? normalise(written) : ''
    // A URL parser reads 3.14 as an address; a reader does not.
    const isHost = DOMAIN_OR_ADDRESS.test(host) && !/^\d+(?:\.\d+){0,2}%?$/.test(written)
    // Where 。 ends each sentence, a dot alone makes no name.
    if (isHost && (!HAS_UNSPACED.test(written) || hasKnownEnding(host))) yield host
  }
}

/** The part of a mail address before its @. Chat and mail programs link a name that starts with www all the same. */
const isMailbox = (name: string, after: string): boolean => /^@[\p{L}\p{N}]/u.test(after) && !/^www\./i.test(name)

function trimPunctuation(name: string): string {
  const isPunctuation = (at: number): boolean => '._-。'.includes(name.charAt(at))
  let [start, end] = [0, name.length]
  while (start < end && isPunctuation(start)) start++
  while (start < end && isPunctuation(end - 1)) end--
  return name.slice(start, end)
}

function normalise(written: string): string {
  const url = `http://${written}`
  return trimPunctuation(written.length < MAX_PARSED && isUrl(url) ? new URL(url).hostname : written.toLowerCase())
}

/** How `hostsIn` would give the host that an author meant by this text. */
export function asHost(text: string): string {
  const name = text
    .trim()
    .replace(/^(?:[a-z][a-z\d+.-]*:)?\/\//i, '')
    .replace(/[/?#].*/s, '')
  return normalise(name.replace(/^.*@|^\*\.?/s, '').replace(/(?<=[^:]):\d+$/, ''))
}
