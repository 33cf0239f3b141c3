import type { Checkpoint, ProofFile, Receipt } from '../../api/receipts'
import type { JsonObject } from '../../base/json'
import { LIMITS } from '../../base/limits'
import { buildProof, type ProofSource } from '../../receipts/proof'
import type { Interlock } from '../../sdk/interlock'
import { Refusal } from '../command'
import { progress } from '../progress'

const limit = LIMITS.pageItems

/** Read page by page, so that a run of any size can be had. */
export function fetchProof({ call }: Interlock, run: string, payloads: boolean): Promise<ProofFile> {
  const source: ProofSource = {
    receipts: (cursor) =>
      call('GET /v1/runs/{run}/receipts', { params: { run }, query: { cursor, limit, later: 'true' } }),
    payloads: (cursor) => call('GET /v1/runs/{run}/payloads', { params: { run }, query: { cursor, limit } }),
    policy: async (hash) => (await call('GET /v1/policies/{hash}', { params: { hash } })).document as JsonObject,
  }
  return buildProof(source, { payloads })
}

export async function fetchCheckpoint({ call }: Interlock, log: string): Promise<Checkpoint> {
  const logs = (await call('GET /v1/logs')).items.map((status) => status.log)
  if (!logs.includes(log)) throw new Refusal(`There is no log "${log}". The logs are: ${logs.join(', ')}.`)
  return call('GET /v1/logs/{log}/checkpoint', { params: { log } })
}

/** The receipts that a checkpoint covers, and none written since. */
export async function* fetchLog(guard: Interlock, { log, size }: Checkpoint): AsyncGenerator<Receipt> {
  const report = progress('Receipts exported')
  for await (const receipt of guard.list('GET /v1/logs/{log}/receipts', { params: { log }, query: { limit } })) {
    if (receipt.seq >= size) return
    report(receipt.seq, size)
    yield receipt
  }
}
