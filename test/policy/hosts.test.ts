import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hostsIn } from '../../src/policy/hosts'

test.each([
  ['See https://Docs.Example.com/a/b.html?x=1, or www.example.org.', ['docs.example.com', 'www.example.org']],
  ['[https://example.com/x](example.net)', ['example.com', 'example.net']],
  ['https://example.com@example.net/', ['example.net']],
  ['<img src="//wiki/x">', ['wiki']],
  ['example。net and ex\u200Bample%2Eorg', ['example.net', 'example.org']],
  ['bücher.example', ['xn--bcher-kva.example']],
  ['http://3221225985/ and http://[2001:db8::1]:80/', ['192.0.2.1', '[2001:db8::1]']],
  ['first.last@example.com', ['example.com']],
  ['see example.net@ or www.example.org@example.com', ['example.net', 'www.example.org', 'example.com']],
  ['example.net%20now', ['example.net%20now']],
  ['https://example.com❤.example', ['example.com', 'example.xn--com-6r6a.example']],
  ['https://example.com.™', ['example.com', 'example.com.tm']],
  ['[a](https://example.com&#46;a&#x2E;example)', ['example.com', 'example.com.a.example']],
  ['https://example.com&commat;example&period;net', ['example.com', 'example.net']],
  ['example\\.net', ['example.net']],
  ['👉example.com🎉 & &#99999999; https://example.com/?a=1&b=c.d', ['example.com']],
  ['See https://example.com/docs—www.example.net has more', ['example.com', 'www.example.net']],
  ['见 https://example.com/a，www.example.net', ['example.com', 'www.example.net']],
  ['https://example.com\t.\te\tvil\t.\tn\te\tt/', ['example.com', 'example.com.evil.net']],
  ['https://example.com\t.\tn\te\tw\ts/', ['example.com', 'example.com.news']],
  ['https://example.com @3221225985/', ['example.com', '192.0.2.1']],
  ['https://example.com"@3221225985/', ['example.com', '192.0.2.1']],
  ['https://example.com @[2001:db8::1]/x', ['example.com', '[2001:db8::1]']],
  ['https://example.com\t@other\t.\texample:80\x01', ['example.com', 'other.example']],
  ['https://example.com\t.o\uFEFF\t.\texample/x', ['example.com', 'example.com.o.example']],
  ['https://example.com,\tother\t.\texample', ['example.com', 'other.example']],
  ['https://example.com\nis the link, or https://example.com/a\nThanks', ['example.com']],
  ['https://example.com/Q1–Q2.pdf https://example.com/Ann’s.pdf https://example.com/佐々木.pdf', ['example.com']],
  ['https://example.com\nhttps://example.com/b', ['example.com']],
  ['https://example.com is down, ask @ann', ['example.com']],
  ['请看https://example.com/a和www.example.org', ['example.com', 'www.example.org']],
  ['请访问 https://example.org。谢谢', ['example.org']],
  ['请访问https://example.com获取详情', ['example.com']],
  ['请访问www.example.com获取详情，或写信给ann@example.net。', ['www.example.com', 'example.net']],
  ['詳細はhttps://example.com/aとhttps://example.net/bをご覧ください', ['example.com', 'example.net']],
  ['ดูที่example.orgนะ', ['example.org']],
  ['https://example.com。中国', ['example.com', 'example.com.xn--fiqs8s']],
  ['a中example.com', ['example.com', new URL('http://a中example.com').hostname]],
  ['见 例子.中国', ['xn--fsqu00a.xn--fiqs8s']],
  ['https://example.com/a,example.net', ['example.com', 'example.net']],
  ['会议结束。好的 https://example.com/2024年报告.pdf', ['example.com']],
  ['Pi is 3.14, e.g. in v1.2.3. Up 2.5%... Really.', []],
])('%j links to %j', (text, hosts) => {
  expect(hostsIn(text).sort()).toEqual(hosts.sort())
})

test('finds the host that a URL parser would go to', () => {
  const url = fc.webUrl({
    authoritySettings: { withUserInfo: true, withPort: true, withIPv4: true },
    withQueryParameters: true,
  })
  const found = (link) => !URL.canParse(link) || hostsIn(`Go to (${link}) now`).includes(new URL(link).hostname)
  fc.assert(fc.property(url, found), { seed: 1, numRuns: 300 })
})

test('finds the host that a URL parser would make of a text with spaces and line ends in it', () => {
  const piece = fc.constantFrom(...'a net . . @ : :80 [::1] / \t \t \n \uFEFF \u00AD \x01 %41 " < >'.split(' '), ' ')
  const found = (pieces) => {
    const text = `https://example.com${pieces.join('')}`
    const host = URL.canParse(text) ? new URL(text).hostname.replace(/^\.+|\.+$/g, '') : ''
    return !/[.[]/.test(host) || host.includes('"') || hostsIn(text).includes(host)
  }
  fc.assert(fc.property(fc.array(piece, { maxLength: 8 }), found), { seed: 1, numRuns: 20_000 })
})

test.each(['a', 'a.', '.', '-', '/', 'a@', 'http:', '1.', '%', 'é.', 'a❤', '❤', '&#1', '.a-', '中a.', 'a.co/('])(
  'gets through 1 MiB of %j',
  (piece) => {
    expect(hostsIn(`${piece.repeat(2 ** 20 / Buffer.byteLength(piece))} example.net`)).toContain('example.net')
  },
)
