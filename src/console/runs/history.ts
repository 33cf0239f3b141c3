import type { Receipt } from '../../api/receipts'
import type { StepView } from '../../api/steps'
import { hashOf } from '../../base/hash'
import { publicKeys } from '../../directory/signing-keys'
import type { Payload } from '../../engine/transaction'
import { type Fault, faultAt } from '../../receipts/fault'
import { TrustedKeys } from '../../receipts/keys'
import { verifyRun } from '../../receipts/verify'
import { listRunPayloads, listRunReceipts } from '../../service/operations/audit'
import { listSteps } from '../../service/operations/steps'
import { each, take, type Visit } from '../context'
import { entriesOf, type TimelineItem } from './entries'
import type { LoadedRun } from './load'

export interface History {
  readonly entries: readonly TimelineItem[]
  /** Every receipt from the run's first to the end of this page. They are what was verified. */
  readonly receipts: readonly Receipt[]
  readonly fault: Fault | undefined
  readonly page: number
  readonly more: boolean
  /** Whether this page's payloads are still kept, and the viewer's to read. */
  readonly hasPayloads: boolean
}

const RECEIPTS_PER_PAGE = 500

export async function loadHistory(c: Visit, { run }: LoadedRun, page: number): Promise<History> {
  const params = { run: run.id }
  const { items: receipts, more } = await take(each(c, listRunReceipts, { params }), page * RECEIPTS_PER_PAGE)
  const shown = receipts.slice((page - 1) * RECEIPTS_PER_PAGE)
  const named = new Set(shown.map(({ step }) => step))
  const chained = new Set(receipts.map(({ step }) => step))
  const [keys, payloads, steps] = await Promise.all([
    publicKeys(c.var.visitor.platform),
    c.var.viewer.audits ? payloadsOf(c, run.id, shown) : new Map<number, Payload>(),
    // A rollback that was started after the run ended is in no receipt of its chain.
    stepsOf(c, run.id, ({ id }) => named.has(id) || (!more && !chained.has(id) && run.ended_at !== null)),
  ])
  return {
    entries: entriesOf(shown, payloads, steps),
    receipts,
    fault:
      verifyRun(receipts, new TrustedKeys(keys), { partial: more || !run.ended_at }) ?? payloadFault(shown, payloads),
    page,
    more,
    hasPayloads: payloads.size > 0,
  }
}

/** The timeline's words come from payloads, so an intact chain must vouch for those too. */
function payloadFault(shown: readonly Receipt[], payloads: ReadonlyMap<number, Payload>): Fault | undefined {
  const edited = shown.find(({ seq, payload_hash }) => payloads.has(seq) && hashOf(payloads.get(seq)) !== payload_hash)
  return edited && faultAt(edited.run_seq ?? 0, edited, { code: 'payload', cause: 'does not match its payload' })
}

async function payloadsOf(c: Visit, run: string, receipts: readonly Receipt[]): Promise<Map<number, Payload>> {
  const [first = 0, last = -1] = [receipts[0]?.seq, receipts.at(-1)?.seq]
  const payloads = new Map<number, Payload>()
  for await (const { seq, payload } of each(c, listRunPayloads, { params: { run } })) {
    if (seq > last) break
    if (seq >= first) payloads.set(seq, payload as unknown as Payload)
  }
  return payloads
}

async function stepsOf(c: Visit, run: string, wanted: (step: StepView) => boolean): Promise<StepView[]> {
  const steps: StepView[] = []
  for await (const step of each(c, listSteps, { params: { run } })) if (wanted(step)) steps.push(step)
  return steps
}
