import { type Receipt, receiptFormat } from '../api/receipts'
import { Problem } from '../base/problem'
import type { Head } from '../receipts/format'
import type { TrustedKeys } from '../receipts/keys'
import { verifyLog } from '../receipts/verify'
import { type Archive, fromLines } from './archive'

/** The segment that follows `head`, if R2 has one. Throws unless it continues this log, signed by one of `keys`. */
export async function readVerified(archive: Archive, head: Head, keys: TrustedKeys): Promise<Receipt[] | undefined> {
  const lines = await archive.lines(head.size)
  if (lines === undefined) return undefined
  const damaged = (cause: string): Problem =>
    new Problem('archive-damaged', `The segment at receipt ${head.size} is damaged. ${cause}`)
  const receipts = receiptsIn(lines)
  const [first] = receipts
  if (!first) throw damaged('It is not a list of receipts.')
  if (first.tenant !== archive.names.tenant || first.log !== archive.names.log) throw damaged('It is from another log.')
  const fault = verifyLog(receipts, keys, { from: head })
  if (fault) throw damaged(fault.message)
  return receipts
}

/** As they were stored, since fields that this release does not know are signed too. None if any line is not one. */
function receiptsIn(lines: string): Receipt[] {
  try {
    const receipts = fromLines<Receipt>(lines)
    for (const receipt of receipts) receiptFormat.parse(receipt)
    return receipts
  } catch {
    return []
  }
}
