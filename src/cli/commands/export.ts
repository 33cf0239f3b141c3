import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { Problem } from '../../base/problem'
import { proofText } from '../../receipts/proof'
import type { Interlock } from '../../sdk/interlock'
import { fetchCheckpoint, fetchLog, fetchProof } from '../audit/fetch'
import { deliver, OUT_OPTION } from '../audit/files'
import { defineCommand, Refusal, type Report } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { counted, printLines } from '../terminal'
import { isFilePath, writeWhole } from '../write-file'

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
    if (keysOut !== undefined) requireApart(out, keysOut)
    const guard = guardFrom(options)
    const report = await (run === undefined ? exportLog(guard, log ?? '', out) : exportRun(guard, run, payloads, out))
    if (keysOut === undefined) return report
    // Again, since a link or another case can lead to the same file once it exists.
    requireApart(out, keysOut)
    const keys = JSON.stringify(await guard.call('GET /.well-known/jwks.json'))
    if (!isFilePath(keysOut)) return void printLines([keys])
    writeWhole(keysOut, `${keys}\n`)
    return report
  },
})

function requireApart(out: string | undefined, keysOut: string): void {
  const placeOf = (path: string | undefined): string =>
    !isFilePath(path) ? 'standard output' : existsSync(path) ? realpathSync.native(path) : resolve(path)
  const place = placeOf(out)
  if (place === placeOf(keysOut)) throw new Error(`The export and the keys cannot both go to ${place}.`)
}

async function exportRun(guard: Interlock, run: string, payloads: boolean, out?: string): Promise<Report | undefined> {
  const proof = await fetchProof(guard, run, payloads).catch((error: unknown) => {
    throw error instanceof Problem ? new Refusal(error.message) : error
  })
  const whose = proof.receipts.some(({ type }) => type === 'run.ended') ? 'the run' : 'a run that has not ended'
  const summary = `${counted(proof.receipts.length, 'receipt')} of ${whose}${payloads ? ', with payloads and the policy,' : ''}`
  return deliver(proofText(proof).trimEnd().split('\n'), out, summary)
}

/** The checkpoint goes first, so that a copy which is cut short says so itself. */
async function exportLog(guard: Interlock, log: string, out?: string): Promise<Report | undefined> {
  const checkpoint = await fetchCheckpoint(guard, log)
  async function* lines(): AsyncGenerator<string> {
    yield JSON.stringify(checkpoint)
    for await (const receipt of fetchLog(guard, checkpoint)) yield JSON.stringify(receipt)
  }
  return deliver(lines(), out, `${counted(checkpoint.size, 'receipt')} of ${log}`)
}
