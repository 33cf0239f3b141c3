import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { redact, redactBeside } from '../../src/policy/redact'

test.each([
  ['patient.ssn', { patient: { ssn: 1, name: 2 }, ssn: 3 }, { patient: { name: 2 }, ssn: 3 }],
  ['items.*.card', { items: [{ card: 1, id: 2 }, 'note'] }, { items: [{ id: 2 }, null] }],
  ['items.card', { items: [[{ card: 1, id: 2 }]] }, { items: [[{ id: 2 }]] }],
  ['*.card', { a: { card: 1 }, b: { id: 2 } }, { a: {}, b: { id: 2 } }],
  ['items.0', { items: [1, 2] }, { items: [null, 2] }],
  ['patient.ssn', { patient: '{"ssn": 1}' }, { patient: null }],
  ['ssn', '{"ssn": 9007199254740993}', null],
  ['rows.2024', { rows: [{ 2024: 1, 2025: 2 }] }, { rows: [{ 2025: 2 }] }],
  ['absent.path', { id: 1 }, { id: 1 }],
])('%s, from %j', (path, value, expected) => {
  expect(redact(value, [path])).toEqual(expected)
})

test('the hidden value has no effect on what is left, and the original is untouched', () => {
  const hides = (hidden, rest) => {
    const value = { rows: [{ hidden, rest }] }
    expect(redact(value, ['rows.hidden'])).toEqual({ rows: [{ rest }] })
    expect(value.rows[0].hidden).toBe(hidden)
  }
  fc.assert(fc.property(fc.jsonValue(), fc.jsonValue(), hides), { seed: 1 })
})

const SSN = '123-45-6789'
const PATHS = ['patient.ssn']
const RECORD = { patient: { name: 'Ann', ssn: SSN } }
const [TEXT, KEPT] = [JSON.stringify(RECORD, null, 2), '{"patient":{"name":"Ann"}}']
const text = (value) => ({ type: 'text', text: value })
const resource = (contents) => ({ type: 'resource', resource: { uri: 'file:///ann', ...contents } })
const WITHHELD = expect.stringContaining('withheld')

describe('a record is found', () => {
  test.each([
    ['in a second text block', [text('{"found": 1}'), text(TEXT)], [text('{"found": 1}'), text(KEPT)]],
    ['in an embedded resource', [resource({ text: TEXT })], [resource({ text: KEPT })]],
    ["in the filesystem server's answer", { content: TEXT }, { content: KEPT }],
    ['in a file with a byte order mark', { content: `\uFEFF${TEXT}\r\n` }, { content: KEPT }],
    ['in a wrapper', { result: [RECORD] }, { result: [JSON.parse(KEPT)] }],
    ['in any string', { status: 200, body: TEXT }, { status: 200, body: KEPT }],
    ['in a string in a string', { a: JSON.stringify({ b: TEXT }) }, { a: JSON.stringify({ b: KEPT }) }],
    ['encoded twice', [text(JSON.stringify(TEXT))], [text(JSON.stringify(KEPT))]],
    ['under a name that is used twice', { a: `{"patient":{"ssn":"${SSN}"},"patient":{}}` }, { a: '{"patient":{}}' }],
    [
      'beside a 64-bit id, which keeps its digits',
      { a: '{"id":1234567890123456789,"patient":{"ssn":1}}' },
      { a: '{"id":"1234567890123456789","patient":{}}' },
    ],
  ])('%s', (_, result, expected) => {
    expect(redact(result, PATHS)).toEqual(expected)
  })
})

test.each([
  [SSN, SSN, '[redacted]'],
  [SSN, `Her SSN: ${SSN}, or 123 45 6789.`, 'Her SSN: [redacted], or [redacted].'],
  [SSN, 'https://example.org/p/00123456789', 'https://example.org/p/00[redacted]'],
  [SSN, [123456789, 12], [null, 12]],
  [SSN, { [SSN]: 'seen' }, { '[redacted]': 'seen' }],
  [SSN, '{"tax_id":"123\\u002d45-6789"}', '{"tax_id":"[redacted]"}'],
  [123456789, `Quote ${SSN}`, 'Quote [redacted]'],
  [{ first: 'Zoë', last: 'Ann' }, "ZOE\u0308 ann's annual visit", "[redacted]\u0308 [redacted]'s annual visit"],
  ['王伟', '患者王伟已出院', '患者[redacted]已出院'],
  ['long '.repeat(30), `She said ${'long '.repeat(30)}`, 'She said [redacted]'],
  [SSN, '"I am well."', '"I am well."'],
  [1, [1, 'Room 1'], [1, 'Room 1']],
])('%j is removed from %j', (ssn, elsewhere, expected) => {
  expect(redact({ elsewhere, patient: { ssn } }, PATHS)).toEqual({ elsewhere: expected, patient: {} })
})

test.each([
  { type: 'image', mimeType: 'image/png', data: btoa(TEXT) },
  { type: 'audio', mimeType: 'audio/wav', data: btoa(TEXT) },
  resource({ blob: btoa(TEXT) }),
  text(`Ann, ${SSN}`),
  text(TEXT.slice(0, -3)),
])('a block that cannot be inspected is withheld: %j', (block) => {
  expect(redact([block], PATHS)).toEqual([text(WITHHELD)])
  expect(redactBeside([block], {}, PATHS)).toEqual([text(WITHHELD)])
  expect([redact([block], []), redactBeside([block], {}, [])]).toEqual([[block], [block]])
})

test.each([
  `patient:\n  ssn: ${SSN}`,
  `name,SSN\r\nAnn,${SSN}`,
  `<patient><ssn>${SSN}</ssn></patient>`,
  `Here it is:\n${TEXT}`,
  `${JSON.stringify(RECORD)}\n${JSON.stringify(RECORD)}`,
  `data:application/json;base64,${btoa(TEXT)}`,
])('a record in another format is withheld: %j', (body) => {
  expect(redact({ name: 'No SSN on file', body }, PATHS)).toEqual({ name: 'No SSN on file', body: WITHHELD })
})

test('a file that is not JSON is withheld', () => {
  expect(redact({ content: `Ann ${SSN}` }, PATHS)).toEqual({ content: WITHHELD })
})

test('the blocks beside a result lose the values of both', () => {
  const blocks = [text(`{"tax_id":"${SSN}","kin":"987-65-4321"}`), text('{"patient":{"ssn":"987-65-4321"}}')]
  expect(redactBeside(blocks, RECORD, PATHS)).toEqual([
    text('{"tax_id":"[redacted]","kin":"[redacted]"}'),
    text('{"patient":{}}'),
  ])
  expect(redactBeside([text(TEXT)], { content: TEXT }, ['content.patient.ssn'])).toEqual([text('[redacted]')])
})

test('no wrapping lets a value through', () => {
  const wrappings = [
    (value) => JSON.stringify(value),
    (value) => ({ content: JSON.stringify(value) }),
    (value) => [text('Found it.'), text(JSON.stringify(value))],
    (value) => [resource({ text: JSON.stringify(value) })],
    (value) => ({ id: 7, body: `Result: ${JSON.stringify(value)}` }),
  ]
  const holds = (chosen) =>
    !JSON.stringify(
      redact(
        chosen.reduce((value, wrap) => wrap(value), RECORD),
        PATHS,
      ),
    ).includes(SSN)
  fc.assert(fc.property(fc.array(fc.constantFrom(...wrappings), { maxLength: 6 }), holds), { seed: 1, numRuns: 500 })
})
