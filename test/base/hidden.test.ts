import { describe, expect, test } from 'vitest'
import { checkPolicy } from '../../src/authoring/check'
import { draftPolicy } from '../../src/authoring/draft'
import { printable } from '../../src/cli/terminal'
import { visibleJson } from '../../src/console/ui/hidden'

const ASCII = /^[ -~\n]+$/

describe.each([
  ['a change of direction', '\u202e'],
  ['a tag', '\u{e0041}'],
  ['a variation selector', '\ufe00'],
  ['a supplementary variation selector', '\u{e0100}'],
  ['a grapheme joiner', '\u034f'],
  ['a Hangul filler', '\u3164'],
  ['a blank Braille cell', '\u2800'],
  ['a no-break space', '\u00a0'],
  ['a hair space', '\u200a'],
  ['a private character', '\ue000'],
])('%s is spelled out', (_, character) => {
  const text = `ac${character}me`

  test.each([
    ['a terminal', (value) => printable(JSON.stringify(value))],
    ["the console's fields", visibleJson],
  ])('in %s', (_, show) => {
    expect(show({ text })).toMatch(ASCII)
    expect(JSON.parse(show({ text }))).toEqual({ text })
  })

  test('in a drafted policy', () => {
    const inputSchema = { type: 'object', properties: { [text]: { description: `${text}\n${text}` } } }
    const { policy: source } = draftPolicy([{ name: 'send', description: text, inputSchema }, { name: text }])
    expect(source).toMatch(ASCII)
    expect(checkPolicy(source).document.streams.tools.contracts.send).toMatchObject({
      description: text,
      args: inputSchema,
    })
  })

  test('in a finding', () => {
    const { findings } = checkPolicy(JSON.stringify({ version: 1, streams: {}, [text]: 1 }))
    const { path, message } = findings.find(({ code }) => code === 'unknown-key')
    expect(path + message).toMatch(ASCII)
  })
})

test('text in any script is left as it is', () => {
  const text = 'Zoë 東京 Москва القاهرة दिल्ली 서울 €5 🙂\tend'
  expect(printable(text)).toBe(text)
})
