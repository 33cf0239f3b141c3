import type { ProofFile } from '../../api/receipts'
import { subtract } from '../../base/decimal'
import { parseRunId } from '../../engine/ids'
import type { Policy } from '../../policy/compile'
import type { Fault } from '../../receipts/fault'
import { logId } from '../../receipts/verify'
import { type Change, ChangeList } from './changes'
import { Fidelity } from './fidelity'
import { type RecordedCall, recordedCalls, withoutRates } from './recording'
import { Rerun } from './rerun'

export interface ReplayOptions {
  /** Without one, each run is only checked against its own policy. */
  readonly candidate?: Policy | undefined
  /** Counts calls. */
  readonly onProgress?: (done: number, total: number) => void
}

export interface ReplayedRun {
  readonly run: string
  /** Where the record does not follow from the run's own policy. Its changes then mean little. */
  readonly fault: Fault | undefined
  /** The first is the candidate's doing. The rest may only follow from it, since the recorded calls do not adapt. */
  readonly changes: readonly Change[]
}

/** Decides runs again in the order of their logs, so that they meet in budgets and `once` keys as they did. */
export function replayRuns(proofs: readonly ProofFile[], { candidate, onProgress }: ReplayOptions = {}): ReplayedRun[] {
  const policies = new Map<string, Policy>()
  const runs = new Map<string, { fidelity: Fidelity; list: ChangeList }>()
  const calls = proofs.flatMap((proof) => {
    const own = recordedCalls(proof, policies)
    const run = own[0]?.run ?? ''
    if (runs.has(run)) throw new Error(`The run ${run} is given twice.`)
    const watchers = { fidelity: new Fidelity(), list: new ChangeList() }
    runs.set(run, watchers)
    return own.map((call) => ({ call, ...watchers }))
  })
  calls.sort((a, b) => a.call.receipts[0].seq - b.call.receipts[0].seq)

  const tried = candidate && withoutRates(candidate)
  const logs = new Map<string, Pair>()
  for (const [index, { call, fidelity, list }] of calls.entries()) {
    const id = logId(call.receipts[0])
    const pair = logs.get(id) ?? pairFor(call, tried)
    logs.set(id, pair)
    catchUp(pair, call)
    fidelity.observe(call, pair.original.play(call))
    if (pair.candidate && !list.over) list.observe(call, pair.candidate.play(call))
    onProgress?.(index + 1, calls.length)
  }
  return Array.from(runs, ([run, { fidelity, list }]) => ({ run, fault: fidelity.fault, changes: list.changes }))
}

/** One log, replayed twice in step. */
interface Pair {
  readonly original: Rerun
  readonly candidate: Rerun | undefined
}

function pairFor({ run }: RecordedCall, candidate: Policy | undefined): Pair {
  const log = parseRunId(run)
  if (!log) throw new Error(`${run} is not the id of a run.`)
  return { original: new Rerun(log), candidate: candidate && new Rerun(log, candidate) }
}

/** Whatever a recorded total holds beyond the original replay's came from other runs, and counts for both. */
function catchUp({ original, candidate }: Pair, call: RecordedCall): void {
  for (const [key, recorded] of Object.entries(call.consulted.ledger ?? {})) {
    const elsewhere = subtract(recorded, original.account(call, key).total)
    original.adjust(call, key, elsewhere)
    candidate?.adjust(call, key, elsewhere)
  }
}
