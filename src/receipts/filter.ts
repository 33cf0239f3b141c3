import type { ReceiptFilter } from '../api/audit'
import type { Receipt } from '../api/receipts'

/** Whether any time from `from` to `to` is wanted. */
export const overlaps = ({ since, until }: ReceiptFilter, from: string, to: string): boolean =>
  (since === undefined || Date.parse(to) >= Date.parse(since)) &&
  (until === undefined || Date.parse(from) < Date.parse(until))

export const passes = (filter: ReceiptFilter, receipt: Receipt): boolean =>
  (['principal', 'action', 'verdict', 'would', 'type'] as const).every(
    (field) => filter[field] === undefined || filter[field] === receipt[field],
  ) && overlaps(filter, receipt.time, receipt.time)
