/** An exact decimal in plain notation, such as `"1250.05"`. Sums of doubles drift; sums of money must not. */
export type Decimal = string

const places = (value: Decimal): number => (value.includes('.') ? value.length - value.indexOf('.') - 1 : 0)

const scaled = (value: Decimal, scale: number): bigint =>
  BigInt(value.replace('.', '') + '0'.repeat(scale - places(value)))

function written(units: bigint, scale: number): Decimal {
  if (scale <= 0) return String(units * 10n ** BigInt(-scale))
  if (units % 10n === 0n) return written(units / 10n, scale - 1)
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0')
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** The decimal that a finite number prints as: 0.1 is one tenth, not the double nearest to it. */
export function decimal(value: number | bigint): Decimal {
  const [digits = '0', exponent] = String(value).split('e')
  return exponent ? written(scaled(digits, places(digits)), places(digits) - Number(exponent)) : digits
}

function combine(left: Decimal, right: Decimal, sign: 1 | -1): Decimal {
  const scale = Math.max(places(left), places(right))
  // Counts are most of what is added, and a double holds 15 digits exactly.
  if (scale === 0 && left.length <= 15 && right.length <= 15) return String(Number(left) + sign * Number(right))
  return written(scaled(left, scale) + BigInt(sign) * scaled(right, scale), scale)
}

export const add = (left: Decimal, right: Decimal): Decimal => combine(left, right, 1)
export const subtract = (left: Decimal, right: Decimal): Decimal => combine(left, right, -1)

/** Rounding keeps order, so only decimals that round to one double need to be subtracted. */
export function exceeds(left: Decimal, right: Decimal): boolean {
  const [near, other] = [Number(left), Number(right)]
  return near === other ? subtract(right, left).startsWith('-') : near > other
}
