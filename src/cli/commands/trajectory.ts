import { trajectoryOf } from '../../engine/trajectory'
import { verifyProof } from '../../receipts/proof'
import { readProof } from '../../receipts/read'
import { deliver, KEYS_OPTION, OUT_OPTION, readAs, trustedKeys } from '../audit/files'
import { defineCommand, Refusal } from '../command'

export default defineCommand({
  summary: "Verify a proof, and write its run's events as JSON Lines",
  args: ['PROOF'],
  options: {
    ...KEYS_OPTION,
    partial: { type: 'boolean', help: 'Accept a run that has not ended' },
    ...OUT_OPTION,
  },

  async run({ keys = [], partial, out }, [path = '']) {
    const proof = await readAs(path, readProof)
    const fault = verifyProof(proof, await trustedKeys(keys), { partial })
    if (fault) throw new Refusal(`${path} does not verify. ${fault.message}`)
    const lines = trajectoryOf(proof).map((event) => JSON.stringify(event))
    return deliver(lines, out, `${lines.length} events`)
  },
})
