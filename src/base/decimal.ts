import Big from 'big.js'

/** An exact decimal in plain notation, such as `"1250.05"`. Sums of doubles drift; sums of money must not. */
export type Decimal = string

/** The decimal that a finite number prints as: 0.1 is one tenth, not the double nearest to it. */
export const decimal = (value: number | bigint): Decimal => new Big(String(value)).toFixed()

export const add = (left: Decimal, right: Decimal): Decimal => new Big(left).plus(right).toFixed()

export const subtract = (left: Decimal, right: Decimal): Decimal => new Big(left).minus(right).toFixed()

export const exceeds = (left: Decimal, right: Decimal): boolean => new Big(left).gt(right)
