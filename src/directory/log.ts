import type { PayloadView, ReceiptFilter } from '../api/audit'
import type { Page } from '../api/common'
import { Archive, toLines } from '../archive/segments'
import type { Paging } from '../engine/queries/paging'
import type { Platform } from '../platform'
import { passes } from '../receipts/filter'
import { DIRECTORY_LOG, type Receipt } from '../receipts/format'
import type { PublicKey } from '../receipts/sign'
import { mapPage, readPage } from './records'

/** One receipt a segment: changes are rare, and a range of one needs no agreement between isolates. */
export async function sealReceipt({ db, bucket }: Platform, receipt: Receipt): Promise<void> {
  const { tenant, seq, time } = receipt
  const sealed = await new Archive(bucket, tenant, DIRECTORY_LOG).seal(
    { first: seq, last: seq, from: time, to: time },
    toLines([receipt]),
  )
  if (!sealed) throw new Error(`R2 holds a different receipt ${seq}: D1 has been rewound`)
  await db.prepare('UPDATE receipts SET sealed = 1 WHERE tenant = ? AND seq = ?').bind(tenant, seq).run()
}

export async function unsealedReceipts(db: D1Database, limit: number): Promise<Receipt[]> {
  const { results } = await db
    .prepare('SELECT receipt FROM receipts WHERE sealed = 0 LIMIT ?')
    .bind(limit)
    .all<{ receipt: string }>()
  return results.map(({ receipt }) => JSON.parse(receipt))
}

export async function countUnsealed(db: D1Database, tenant: string): Promise<number> {
  return (
    (await db
      .prepare('SELECT count(*) AS count FROM receipts WHERE sealed = 0 AND tenant = ?')
      .bind(tenant)
      .first<number>('count')) ?? 0
  )
}

interface Row {
  readonly seq: number
  readonly receipt: string
  readonly payload: string
}

const readRows = (db: D1Database, tenant: string, paging: Paging): Promise<Page<Row>> =>
  readPage<Row>(
    db.prepare(
      'SELECT seq, receipt, payload FROM receipts WHERE tenant = ? AND seq > coalesce(CAST(? AS INTEGER), -1) ORDER BY seq LIMIT ?',
    ),
    [tenant],
    paging,
    ({ seq }) => seq,
  )

export async function readDirectoryLog(
  db: D1Database,
  tenant: string,
  filter: ReceiptFilter,
  paging: Paging,
): Promise<Page<Receipt>> {
  const { items, cursor } = mapPage(await readRows(db, tenant, paging), ({ receipt }): Receipt => JSON.parse(receipt))
  return { items: items.filter((receipt) => passes(filter, receipt)), cursor }
}

export const readDirectoryPayloads = async (
  db: D1Database,
  tenant: string,
  paging: Paging,
): Promise<Page<PayloadView>> =>
  mapPage(await readRows(db, tenant, paging), ({ seq, payload }) => ({ seq, payload: JSON.parse(payload) }))

/** Every key that has ever signed here, so that old receipts still verify after a rotation. */
export async function publicKeys(db: D1Database): Promise<PublicKey[]> {
  const { results } = await db
    .prepare('SELECT kid, x FROM signing_keys ORDER BY first_used DESC')
    .all<{ kid: string; x: string }>()
  return results.map(({ kid, x }) => ({ kty: 'OKP', crv: 'Ed25519', x, kid }))
}
