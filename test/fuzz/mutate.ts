import fc from 'fast-check'

/** What readers tend to trip on. */
const SPLINTERS = [
  ...'{}[]()"\'`:,.#&*!|>%@\\/-?= \t\n\r\0\u2028\ufeff',
  ...[
    'null',
    '~',
    '-1',
    '1e999',
    '.nan',
    '0x10',
    '__proto__',
    'constructor',
    '<<: ',
    '*a',
    '&a ',
    '{{',
    '}}',
    '😀',
    '%ff',
  ],
]

/** One of `seeds`, with a few stretches cut, copied or replaced. */
export function mutated(seeds: string[]) {
  const place = fc.noBias(fc.nat(9999)).map((part) => part / 9999)
  const filler = fc.oneof(fc.constantFrom(...SPLINTERS), fc.string({ unit: 'binary', maxLength: 4 }), place)
  const edits = fc.array(fc.tuple(place, fc.nat(12), filler), { minLength: 1, maxLength: 3 })
  return fc.tuple(fc.constantFrom(...seeds), edits).map(([seed, changes]) =>
    changes.reduce((text, [where, cut, filling]) => {
      const at = Math.floor(where * text.length)
      const inserted = typeof filling === 'string' ? filling : text.substr(filling * text.length, 40)
      return (text.slice(0, at) + inserted + text.slice(at + cut)).toWellFormed()
    }, seed),
  )
}
