import type { ProofFile } from '../api/receipts'
import type { PolicyDraft } from '../authoring/draft'
import { draftFromRuns } from '../authoring/draft/runs'
import { observedIn, observedInTraces } from '../offline/observed'
import { readTraces } from '../offline/traces'
import type { PolicyDocument } from '../policy/format'
import type { Interlock } from '../sdk/interlock'
import { readAs } from './audit/files'
import { fetchRetained, isTraceFile, readRun, TRACE_NAMES } from './audit/recorded'

/** From files of traces or proofs or, with no file, from the guard's retained runs. */
export async function draftFromRecords(
  files: string[],
  stream: string | undefined,
  guard: () => Interlock,
): Promise<PolicyDraft> {
  if (files.some(isTraceFile)) {
    if (!files.every(isTraceFile)) throw new Error(`Draft from either traces or runs, not both at once. ${TRACE_NAMES}`)
    return draftFromRuns(observedInTraces((await Promise.all(files.map(readTraces))).flat()), stream ?? 'tools')
  }
  const proofs: ProofFile[] = []
  for (const file of files) proofs.push(await readAs(file, readRun))
  const gone = files.length === 0 ? await fetchRetained(guard(), stream, proofs) : 0

  const streamOf = ({ receipts }: ProofFile): string => receipts[0]?.stream ?? ''
  const streams = [...new Set(proofs.map(streamOf))]
  const name = stream ?? (streams.length === 1 ? streams[0] : undefined)
  if (name === undefined || !streams.includes(name))
    throw new Error(`Choose one of these runs' streams with --stream: ${streams.join(', ')}.`)
  const own = proofs.filter((proof) => streamOf(proof) === name)
  const observed = observedIn(own)
  // The draft replaces a whole policy, so it must not undo what has been activated since these runs.
  const base = files.length === 0 ? await activePolicy(guard()) : undefined
  const latest = own.reduce((a, b) => ((a.receipts[0]?.time ?? '') > (b.receipts[0]?.time ?? '') ? a : b))
  const drafted = draftFromRuns(observed, name, base?.streams[name] ? base : (latest.policy as PolicyDocument))
  return gone > 0 ? { ...drafted, skipped: [...drafted.skipped, `${gone} runs whose payloads are gone`] } : drafted
}

async function activePolicy({ call }: Interlock): Promise<PolicyDocument | undefined> {
  const { policy: hash } = await call('GET /v1/tenant')
  return hash ? ((await call('GET /v1/policies/{hash}', { params: { hash } })).document as PolicyDocument) : undefined
}
