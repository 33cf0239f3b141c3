import type { ProofFile } from '../../api/receipts'
import { Problem } from '../../base/problem'
import type { Payload } from '../../engine/transaction'
import { proofText } from '../../receipts/proof'
import type { Interlock } from '../../sdk/interlock'
import { fetchProof } from '../audit/fetch'
import { deliver } from '../audit/files'
import { Refusal, type Report } from '../command'
import { git } from './tree'

/** How many verified runs are looked through, newest first. */
const SEARCHED = 200

/** Finds the run that was completed on a commit's tree. It vouches for nothing: `interlock verify` does that. */
export async function exportProof(
  guard: Interlock,
  stream: string,
  commit: string,
  out?: string,
): Promise<Report | undefined> {
  const tree = git('.', ['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`])
  let searched = 0
  for await (const { id, verified } of guard.list('GET /v1/runs', { query: { stream, status: 'completed' } })) {
    if (!verified) continue
    if (++searched > SEARCHED) break
    const proof = await fetchProof(guard, id, true).catch((error: unknown) => {
      if (!(error instanceof Problem && error.code === 'not-retained')) throw error
    })
    if (proof && treeIn(proof) === tree)
      return deliver(proofText(proof).trimEnd().split('\n'), out, `the proof of ${id}`)
  }
  throw new Refusal(`No recent run of ${stream} was verified for the tree ${tree}.`)
}

function treeIn({ receipts, payloads = [] }: ProofFile): unknown {
  const ending = payloads[receipts.findIndex(({ type }) => type === 'run.ended')] as Payload | undefined
  return ending?.call?.command.type === 'complete' ? Object(ending.call.command.output).tree : undefined
}
