/** One way to write a value, in lower case. */
export interface Spelling {
  readonly text: string
  /** For an amount: a currency may touch it, or must stand beside it because it could be something else. */
  readonly currency?: 'allowed' | 'needed'
}

export const CURRENCY = String.raw`(?:\p{Sc}|[元円원]|euros?|dollars?|eur|usd|gbp|chf|jpy|cny|rmb|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|sgd|hkd|krw|aed|kr|zł|rs\.?)`

/** Words after which a number is no longer itself. */
export const SCALE = String.raw`(?:[十百千万萬億亿천만억]|(?:k|m|mm|mn|bn|mio|mrd|mln|tsd|mil|mille|grand|dozen|hundred|thousand|tausend|lakhs?|crores?|cents?|pence|(?:m|b|tr)ill?[ij][oóa]\p{L}*|mill[oó]n\p{L}*|milh\p{L}+|тыс\p{L}*|млн|млрд)(?![\p{L}\d]))`

const SCALES = { k: 3, ' thousand': 3, 万: 4, ' million': 6, 亿: 8, 億: 8 }

/** How people write an amount. Nothing for a text that is not one. */
export function amountSpellings(value: string | number): Spelling[] {
  const written = String(value)
  const [, whole, fraction = ''] = /^(-?(?:0|[1-9]\d{0,20}))(?:\.(\d{1,20}))?$/.exec(written) ?? []
  if (whole === undefined) return []
  const least = fraction.replace(/0+$/, '')
  const spellings = new Map<string, Spelling>([[written, { text: written, currency: 'allowed' }]])
  const add = (text: string, isClear: boolean): void => {
    if (!spellings.has(text)) spellings.set(text, { text, currency: isClear ? 'allowed' : 'needed' })
  }

  for (const ending of new Set([fraction, least, least.padEnd(1, '0'), least.padEnd(2, '0')])) {
    // A text may be a code or a version: 1200 is not 1,200, nor 1.10 the same as 1.1.
    const isAmount = typeof value === 'number' || (fraction !== '' && (ending === fraction || fraction === '00'))
    for (const [start, points] of groupingsOf(whole)) {
      // Half the world reads 1.200 as 1.2, so it takes a currency to make it 1200.
      if (!ending) add(start, isAmount && !/^-?\d+\.\d+$/.test(start))
      else
        for (const point of points)
          if (point === '.' || ending.length !== 3 || whole === '0') add(start + point + ending, isAmount)
    }
  }
  for (const [word, zeros] of Object.entries(typeof value === 'number' ? SCALES : {})) {
    const scaled = String(Number(`${written}e-${zeros}`))
    if (/^[1-9]\d{0,3}(?:\.\d\d?)?$/.test(scaled)) add(scaled + word, true)
  }
  return [...spellings.values()]
}

/** The whole part in each country's groups, with the decimal points that go with them. */
function groupingsOf(whole: string): [text: string, points: string][] {
  const by = (mark: string): string => whole.replace(/\B(?=(?:\d{3})+$)/g, mark)
  const indian = whole.replace(/\B(?=(?:\d\d)*\d{3}$)/g, ',')
  return [
    [whole, '.,'],
    [by(','), '.'],
    [indian, '.'],
    [by('.'), ','],
    [by(' '), '.,'],
    [by("'"), '.'],
  ]
}
