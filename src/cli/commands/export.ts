import { proofText } from '../../receipts/proof'
import type { Interlock } from '../../sdk/interlock'
import { fetchCheckpoint, fetchLog, fetchProof } from '../audit/fetch'
import { deliver, OUT_OPTION } from '../audit/files'
import { defineCommand, type Report } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { writeWhole } from '../write-file'

export default defineCommand({
  summary: 'Save a run as a proof, or a whole log, to verify offline',
  args: ['[RUN]'],
  options: {
    ...OUT_OPTION,
    payloads: { type: 'boolean', help: "Include the run's args, results and messages, and its policy" },
    log: { type: 'string', value: 'LOG', help: 'Export this log instead of a run: STREAM.SHARD, or directory' },
    'keys-out': { type: 'string', value: 'FILE', help: "Also save the guard's public keys, for your own use" },
    ...CONNECTION_OPTIONS,
  },

  async run(options, [run]) {
    const { log, out, payloads = false, 'keys-out': keysOut } = options
    if ((run === undefined) === (log === undefined)) throw new Error('Name either a run, or a log with --log.')
    if (payloads && run === undefined) throw new Error('Payloads are exported one run at a time.')
    const guard = guardFrom(options)
    const report = await (run === undefined ? exportLog(guard, log ?? '', out) : exportRun(guard, run, payloads, out))
    if (keysOut !== undefined) {
      writeWhole(keysOut, `${JSON.stringify(await guard.call('GET /.well-known/jwks.json'))}\n`)
    }
    return report
  },
})

async function exportRun(guard: Interlock, run: string, payloads: boolean, out?: string): Promise<Report | undefined> {
  const proof = await fetchProof(guard, run, payloads)
  const whose = proof.receipts.at(-1)?.type === 'run.ended' ? 'the run' : 'a run that has not ended'
  const summary = `${proof.receipts.length} receipts of ${whose}${payloads ? ', with payloads and the policy,' : ''}`
  return deliver(proofText(proof).trimEnd().split('\n'), out, summary)
}

/** The checkpoint goes first, so that a copy which is cut short says so itself. */
async function exportLog(guard: Interlock, log: string, out?: string): Promise<Report | undefined> {
  const checkpoint = await fetchCheckpoint(guard, log)
  async function* lines(): AsyncGenerator<string> {
    yield JSON.stringify(checkpoint)
    for await (const receipt of fetchLog(guard, checkpoint)) yield JSON.stringify(receipt)
  }
  return deliver(lines(), out, `${checkpoint.size} receipts of ${log}`)
}
