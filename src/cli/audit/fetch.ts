import type { Page } from '../../api/common'
import type { JsonObject } from '../../base/json'
import { LIMITS } from '../../base/limits'
import type { Checkpoint, Receipt } from '../../receipts/format'
import { buildProof, type ProofFile, type ProofSource } from '../../receipts/proof'
import { Refusal } from '../command'
import { type Connection, request } from '../connection'
import { progress } from '../progress'

function page<Item>(guard: Connection, path: string, cursor?: string, query = {}): Promise<Page<Item>> {
  const search = new URLSearchParams({ ...query, limit: String(LIMITS.pageItems), ...(cursor && { cursor }) })
  return request(guard, 'GET', `${path}?${search}`)
}

export async function* fetchAll<Item>(guard: Connection, path: string, query = {}): AsyncGenerator<Item> {
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const next: Page<Item> = await page(guard, path, cursor, query)
    yield* next.items
    cursor = next.cursor
  }
}

/** Read page by page, so that a run of any size can be had. */
export function fetchProof(guard: Connection, run: string, payloads: boolean): Promise<ProofFile> {
  const path = `/v1/runs/${encodeURIComponent(run)}`
  const source: ProofSource = {
    receipts: (cursor) => page(guard, `${path}/receipts`, cursor),
    payloads: (cursor) => page(guard, `${path}/payloads`, cursor),
    policy: async (hash) => (await request<{ document: JsonObject }>(guard, 'GET', `/v1/policies/${hash}`)).document,
  }
  return buildProof(source, { payloads })
}

export async function fetchCheckpoint(guard: Connection, log: string): Promise<Checkpoint> {
  const logs = (await request<Page<{ log: string }>>(guard, 'GET', '/v1/logs')).items.map((status) => status.log)
  if (!logs.includes(log)) throw new Refusal(`There is no log "${log}". The logs are: ${logs.join(', ')}.`)
  return request(guard, 'GET', `/v1/logs/${log}/checkpoint`)
}

/** The receipts that a checkpoint covers, and none written since. */
export async function* fetchLog(guard: Connection, { log, size }: Checkpoint): AsyncGenerator<Receipt> {
  const report = progress('Receipts exported')
  for await (const receipt of fetchAll<Receipt>(guard, `/v1/logs/${log}/receipts`)) {
    if (receipt.seq >= size) return
    report(receipt.seq, size)
    yield receipt
  }
}
