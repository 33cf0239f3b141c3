import type { ProofFile } from '../../api/receipts'
import { messageOf, Problem } from '../../base/problem'
import { readProof } from '../../receipts/read'
import type { Interlock } from '../../sdk/interlock'
import { progress } from '../progress'
import { fetchProof } from './fetch'

// Where `replay` and `draft --from-runs` get their runs.

export const isTraceFile = (path: string): boolean => /\.jsonl(\.gz)?$/i.test(path)
export const TRACE_NAMES = 'A file is read as traces only if it is named .jsonl or .jsonl.gz.'

export function readRun(text: string): ProofFile {
  try {
    return readProof(text)
  } catch (error) {
    throw new Error(`${messageOf(error).replace(/\.?$/, '.')} ${TRACE_NAMES}`)
  }
}

/** Adds to `proofs`, and gives the number of runs that can no longer be replayed. */
export async function fetchRetained(
  guard: Interlock,
  stream: string | undefined,
  proofs: ProofFile[],
): Promise<number> {
  const report = progress('Runs fetched')
  let skipped = 0
  for await (const { id } of guard.list('GET /v1/runs', { query: { stream } })) {
    try {
      report(proofs.push(await fetchProof(guard, id, true)))
    } catch (error) {
      if (!(error instanceof Problem && error.code === 'not-retained')) throw error
      skipped++
    }
  }
  if (proofs.length === 0) throw new Error(`The guard has no retained runs${stream ? ` of the stream ${stream}` : ''}.`)
  return skipped
}
