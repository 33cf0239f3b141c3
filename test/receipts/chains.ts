import { Simulator } from '../../src/offline/simulator'
import { Policy } from '../../src/policy/compile'
import { withHash } from '../../src/receipts/format'
import { TrustedKeys } from '../../src/receipts/keys'
import { Signer } from '../../src/receipts/sign'

export const signer = new Signer('A'.repeat(43))
export const stranger = new Signer('B'.repeat(43))
export const keys = new TrustedKeys([signer.publicKey])

export const document = {
  version: 1,
  roles: ['coder', 'ci'],
  streams: {
    patch: {
      actors: ['coder'],
      contracts: { test: { effect: 'read', executor: { role: 'ci' } } },
      done: [{ id: 'tests-pass', action: 'test', that: 'result.exit == 0' }],
    },
  },
}

/** A receipt or a checkpoint with some fields changed, hashed and signed again. */
export function resigned({ hash, sig, ...body }, changes = {}, by = signer) {
  return by.sign(withHash({ ...body, kid: by.kid, ...changes }))
}

/** Two interleaved runs on the real engine: the first completes on evidence, and the second is halted. */
export function playLog(start = Date.UTC(2026, 0, 1)) {
  const simulator = new Simulator(new Policy(document), { stream: 'patch', shard: 0 }, start)
  simulator.addPrincipal({ id: 'agent', kind: 'agent', roles: ['coder'] })
  simulator.addPrincipal({ id: 'runner', kind: 'service', roles: ['ci'] })
  const open = () => simulator.call('agent', { type: 'open', stream: 'patch', origin: '' }).id
  const [run, other] = [open(), open()]
  const args = { suite: 'naïve "unit"\n', share: 0.1 + 0.2, big: 1e21 }
  const step = simulator.call('agent', { type: 'propose', run, action: 'test', args }).id
  simulator.call('agent', { type: 'halt', run: other })
  simulator.call('runner', { type: 'claim', run, step })
  simulator.call('runner', { type: 'result', run, step, result: { exit: 0 } })
  simulator.call('agent', { type: 'complete', run })

  // The simulator names no key, so each receipt is linked again under the one that signs it.
  const hashes = new Map()
  const log = simulator.entries.map(({ receipt }) => {
    const relinked = JSON.stringify(receipt).replace(/sha256:\w+/g, (hash) => hashes.get(hash) ?? hash)
    const signed = resigned(JSON.parse(relinked))
    hashes.set(receipt.hash, signed.hash)
    return signed
  })
  const proofOf = (id) => {
    const receipts = log.filter((receipt) => receipt.run === id)
    const payloads = receipts.map(({ seq }) => simulator.entries[seq].payload.value)
    return JSON.parse(JSON.stringify({ v: 1, type: 'proof', receipts, payloads, policy: document }))
  }
  return { log, completed: proofOf(run), halted: proofOf(other) }
}

export function checkpointOf(log) {
  const { tenant, log: name, time, hash } = log.at(-1)
  return resigned({ v: 1, type: 'checkpoint', tenant, log: name, size: log.length, head: hash, time })
}
