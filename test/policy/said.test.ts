import fc from 'fast-check'
import { expect, test } from 'vitest'
import { foldCase, isSaid } from '../../src/policy/said'
import { Meter } from '../../src/policy/work'

const said = (value, ...messages) => isSaid(value, messages.map(foldCase), new Meter())

test.each([
  ['bob@x.co', 'Write to BOB@X.co.'],
  ['bob@x.co', 'Not bob@x.com but <bob@x.co>, please'],
  ['bob', "Pay Bob's invoice"],
  ['12', 'Pay $12, today'],
  ['98.7', 'It came to 98.7.'],
  ['ΟΔΟΣ', 'στην οδος'],
  ['Blue Lagoon', "Book 'blue lagoon'"],
  ['a(b', 'a(b'],
  ['bob@x.co', '请发给bob@x.co谢谢'],
  [100, '支付100元'],
  ['5550100', 'Call \u202A5550100\u202C now'],
  ['x.co', 'Open https://x.co/page'],
  ['/home/ann', 'Empty /home/ann/, please'],
  ['./data', 'Delete ./data'],
  ['/var/log', 'Clean **/var/log**.'],
  ['/tmp/a', 'Delete it.../tmp/a'],
  ['/var/log/', 'Is it (/var/log/)?'],
  ['/var/log/*.gz', 'Delete /var/log/*.gz'],
  [98.7, 'It came to 98.70.'],
  [1200, 'Send $1,200.00 today'],
  [-1200, 'a balance of -1,200'],
])('%j is said by %j', (value, message) => {
  expect(said(value, 'Hello', message)).toBe(true)
})

test.each([
  ['', 'a  b'],
  [' ', 'a   b'],
  ['bob@x.co', 'bob@x.com'],
  ['bob@x.co', 'bob@x.co.uk'],
  ['bob@x.co', 'jim.bob@x.co'],
  ['brien@x.co', "o'brien@x.co"],
  ['x.co', 'bob@x.co'],
  ['12', '123'],
  ['12', '12.50'],
  ['200', '1,200'],
  ['5', 'by -5'],
  ['5', 'only .5'],
  ['jose', 'jose\u0301'],
  ['\u212Aim', 'kim'],
  ['a.c', 'abc'],
  ['bob', 'bob\u00ADby'],
  ['bob@x.co', 'bob@x.co\u200B.uk'],
  ['bob', 'bob\u2011smith'],
  ['张三', '张三丰'],
  [100, '支付100万元'],
  [12, '12\u202F000 €'],
  [5, 'down to –5'],
  ['١٢', '١٢٬٣٤٥'],
  ['/home/ann', 'Empty /home/ann/.cache'],
  ['/data', 'Delete ./data'],
  ['/tmp', 'Empty ~/tmp'],
  ['/etc', 'Remove ../etc'],
  ['/build', 'Remove $(pwd)/build'],
  ['/home/ann', 'Delete /home/ann/*.log'],
  ['/home/ann', 'Delete /home/ann/{a,b}'],
  ['/var/log/', 'Delete /var/log/*.gz'],
  ['/cache/', 'Delete */cache/*'],
  ['/build/', 'Remove **/build/**'],
  ['/build', 'Remove **/build'],
  ['/var/log/', 'Delete **/var/log/*.gz**'],
  ['/var/', 'Delete /var/$NAME'],
  ['ann/tmp', 'Empty /home/ann/tmp'],
  ['c:\\users', 'Empty C:\\Users\\Ann'],
  [12, '123, 12.5, 12.01, 1,012 or 12,000'],
  [1.2, '1.200 euros'],
  ['1200', 'code 1,200'],
])('%j is not said by %j', (value, message) => {
  expect(said(value, message)).toBe(false)
})

test('a word is said alone, and not as part of a longer one', () => {
  const word = fc.stringMatching(/^[a-z\d]{1,12}$/)
  const holds = (a, b) => said(a, `(${a.toUpperCase()})`) && !said(a, a + b, b + a)
  fc.assert(fc.property(word, word, holds), { seed: 1 })
})

test.each([
  ['matches everywhere', 'a'],
  ['nearly matches everywhere', `${'a'.repeat(100_000)}b${'a'.repeat(100_000)}`],
])('a value that %s meets the work limit', (_, value) => {
  expect(() => said(value, 'a'.repeat(2 ** 20))).toThrow(/work limit/)
})
