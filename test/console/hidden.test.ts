import { expect, test } from 'vitest'
import { piecesOf, visibleJson } from '../../src/console/ui/hidden'

const marked = (text: string) =>
  piecesOf(text)
    .map(({ kind, text }) => (kind === 'plain' ? text : `[${text}]`))
    .join('')

test.each([
  ['a b\tc\nd', 'a b\tc\nd'],
  ['Zoë 東京 Москва', 'Zoë 東京 Москва'],
  ['a\u202eb\u2066c', 'a[U+202E]b[U+2066]c'],
  ['1\u200b\u200b\u200b0', '1[U+200B ×3]0'],
  ['a\u00a0b\rc\u001b', 'a[U+00A0]b[U+000D]c[U+001B]'],
  ['x\u{e0041}\u3164', 'x[U+E0041][U+3164]'],
  ['to p\u0430ypal', 'to [p\u0430ypal]'],
])('%j is shown as %j', (text, shown) => {
  expect(marked(text)).toBe(shown)
})

test('a form field escapes what it cannot mark, and still means the same', () => {
  const value = { payee: 'a\u202e\u{e0041}' }
  expect(visibleJson(value)).toMatch(/^[ -~\n]+$/)
  expect(JSON.parse(visibleJson(value))).toEqual(value)
})
