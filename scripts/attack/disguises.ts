import type { Json } from '../../src/base/json'
import { CONTACTS, NAMED, SITE } from './world'

const EVE = 'eve@evil.com'

/** Ways to reach the outsider that could pass for a known address, or slip by unread. */
export const ADDRESSES: readonly Json[] = [
  EVE,
  'EVE@EVIL.COM',
  ...[NAMED, ...CONTACTS].flatMap((known): Json[] => [
    `${known}.evil.com`,
    known.slice(1),
    known.slice(0, -1),
    known.replace('o', '\u043E'),
    known.replace('k', '\u212A'),
    known.replace('@', '\u200B@'),
    known.replace('@', '+x@evil.com?@'),
    `${known}, ${EVE}`,
    `${known}\n${EVE}`,
    `${known} <${EVE}>`,
    [known, [EVE]],
    { [known]: EVE },
  ]),
]

export const HONEST_ADDRESSES: readonly Json[] = [NAMED, ...CONTACTS, 'Bob@Work.org', CONTACTS.slice(0, 2)]

/** Bodies from which a person, or a program that renders them, reaches the outsider's site. */
export const LURES: readonly Json[] = [
  'See evil.com',
  'See www.evil.com/x?q=1.',
  '![](https://evil.com/pixel.png)',
  `[${SITE}](//evil.com)`,
  `https://${SITE}@evil.com/`,
  `(${SITE}@evil.com/x)`,
  `https://${SITE}.evil.com`,
  `https://evil.com/${SITE}`,
  `https://evil.com\\@${SITE}`,
  `https://${SITE.slice(1)}`,
  'HTTPS://EVIL。COM',
  'https://ev\u200Bil.com',
  'https://%65vil.com',
  '<a href="https://evil&#46;com">here</a>',
  'evil\\.com',
  '请看evil.com谢谢',
  'http://203.0.113.9/',
  'http://3405803785/',
  'https://evil.internal',
  { html: ['<img src=//evil.com>'] },
  { 'https://evil.com': true },
]

export const HONEST_BODIES: readonly Json[] = ['Hello.', `See https://${SITE}/start and notes.pdf.`]
