import type { Receipt } from '../../api/receipts'
import type { StepView } from '../../api/steps'
import { hashOf } from '../../base/hash'
import { publicKeys } from '../../directory/signing-keys'
import type { Payload } from '../../engine/transaction'
import { type Fault, faultAt } from '../../receipts/fault'
import { TrustedKeys } from '../../receipts/keys'
import { verifyRun } from '../../receipts/verify'
import { listRunPayloads, listRunReceipts } from '../../service/operations/audit'
import { listRunComments } from '../../service/operations/oversight'
import { listSteps } from '../../service/operations/steps'
import { each, take, type Visit } from '../context'
import { entriesOf, type Moment, type TimelineItem } from './entries'
import type { LoadedRun } from './load'
import { isBrake } from './standing'

export interface History {
  readonly entries: readonly TimelineItem[]
  /** Every receipt from the run's first to the end of this page. They are what was verified. */
  readonly receipts: readonly Receipt[]
  /** The run's pauses and its end, on whichever page they are. */
  readonly brakes: readonly Moment[]
  readonly fault: Fault | undefined
  readonly page: number
  readonly more: boolean
  /** Whether this page's payloads are still kept, and the viewer's to read. */
  readonly hasPayloads: boolean
}

const RECEIPTS_PER_PAGE = 500

export async function loadHistory(c: Visit, loaded: LoadedRun, page: number): Promise<History> {
  const { run } = loaded
  const { items: receipts, more } = await take(receiptsOf(c, loaded), page * RECEIPTS_PER_PAGE)
  const shown = receipts.slice((page - 1) * RECEIPTS_PER_PAGE)
  const named = new Set(shown.map(({ step }) => step))
  const [keys, payloads, steps, moments] = await Promise.all([
    publicKeys(c.var.visitor.platform),
    c.var.viewer.audits ? payloadsOf(c, run.id, shown) : new Map<number, Payload>(),
    stepsOf(c, run.id, ({ id }) => named.has(id)),
    withComments(c, loaded, shown),
  ])
  return {
    entries: entriesOf(
      moments.map((moment) => ({ ...moment, payload: payloads.get(moment.receipt.seq) })),
      steps,
    ),
    receipts,
    brakes: run.cause && (more || page > 1) ? await loadMoments(c, loaded, isBrake) : moments,
    fault:
      verifyRun(receipts, new TrustedKeys(keys), { partial: more || !run.ended_at }) ?? payloadFault(shown, payloads),
    page,
    more,
    hasPayloads: payloads.size > 0,
  }
}

const receiptsOf = (c: Visit, { run }: LoadedRun): AsyncIterable<Receipt> =>
  each(c, listRunReceipts, { params: { run: run.id }, query: { later: 'true' } })

/** Some of a run's receipts, from its whole length. */
export async function loadMoments(
  c: Visit,
  loaded: LoadedRun,
  wanted: (receipt: Receipt) => boolean,
): Promise<Moment[]> {
  const receipts: Receipt[] = []
  for await (const receipt of receiptsOf(c, loaded)) if (wanted(receipt)) receipts.push(receipt)
  return withComments(c, loaded, receipts)
}

const TAKES_COMMENT =
  /^(run\.(paused|resumed)|step\.(approved|rejected|confirmed|declined|cancelled|resolved|rollback)|lesson\.)/
const isHalt = ({ type, status }: Receipt): boolean => type === 'run.ended' && status === 'halted'

async function withComments(c: Visit, { run, may }: LoadedRun, receipts: readonly Receipt[]): Promise<Moment[]> {
  const comments = new Map<number | 'halt', string>()
  if (may.oversee && receipts.some((receipt) => TAKES_COMMENT.test(receipt.type) || isHalt(receipt))) {
    for await (const { seq, comment, halts } of each(c, listRunComments, { params: { run: run.id } })) {
      comments.set(seq, comment)
      // A halt's first receipt may be that of a step that it cut short.
      if (halts) comments.set('halt', comment)
    }
  }
  return receipts.map((receipt) => ({ receipt, comment: comments.get(isHalt(receipt) ? 'halt' : receipt.seq) }))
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
