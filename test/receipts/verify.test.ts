import { describe, expect, test } from 'vitest'
import { TrustedKeys } from '../../src/receipts/keys'
import { verifyLog, verifyRun } from '../../src/receipts/verify'
import { checkpointOf, keys, playLog, resigned, signer, stranger } from './chains'

const { log, completed, halted } = playLog()
const run = completed.receipts

/** The same signature bytes: the last character of 86 has four spare bits. */
const respelled = (sig) => sig.slice(0, -1) + String.fromCharCode(sig.charCodeAt(85) + 1)

describe.each([
  ['a run', run, verifyRun],
  ['a log', log, verifyLog],
])('%s', (_, chain, verify) => {
  const third = chain[2]

  test('verifies as it was written', () => {
    expect(verify(chain, keys)).toBeUndefined()
  })

  test.each([
    ['edited', chain.with(2, { ...third, principal: 'other' }), 'edited', 2],
    ['given a new field', chain.with(2, { ...third, note: 'fine' }), 'edited', 2],
    ['dropped', chain.toSpliced(2, 1), 'missing', 2],
    ['dropped from the start', chain.slice(1), 'missing', 0],
    ['reordered', chain.with(2, chain[3]).with(3, third), 'missing', 2],
    ['repeated', chain.toSpliced(2, 0, third), 'out-of-order', 3],
    ['signed by another key', chain.with(2, resigned(third, {}, stranger)), 'unknown-key', 2],
    ["signed in the guard's name", chain.with(2, resigned(third, { kid: signer.kid }, stranger)), 'bad-signature', 2],
    ['edited and signed by the guard', chain.with(2, resigned(third, { principal: 'other' })), 'broken-link', 3],
    ['given a respelled signature', chain.with(2, { ...third, sig: respelled(third.sig) }), 'bad-signature', 2],
    ['given a short signature', chain.with(2, { ...third, sig: 'AAAA' }), 'bad-signature', 2],
    ['taken from another tenant', chain.with(2, resigned(third, { tenant: 'other' })), 'foreign', 2],
  ])('names the receipt that was %s', (_, receipts, code, at) => {
    const fault = verify(receipts, keys)
    expect(fault).toMatchObject({ code, at })
    expect(fault.message).toContain(`Receipt ${at} (${receipts[at].type})`)
  })
})

describe('a run', () => {
  test('that is cut short anywhere fails, unless a partial one was asked for', () => {
    for (let size = 0; size < run.length; size++) {
      expect(verifyRun(run.slice(0, size), keys)).toMatchObject({ code: 'cut-short', at: size })
    }
    expect(verifyRun(run.slice(0, 2), keys, { partial: true })).toBeUndefined()
    expect(verifyRun([], keys, { partial: true })).toMatchObject({ code: 'cut-short' })
  })

  test("cannot borrow another run's ending", () => {
    expect(verifyRun([halted.receipts[0], run.at(-1)], keys)).toMatchObject({ code: 'foreign', at: 1 })
  })
})

describe('a log', () => {
  const checkpoints = [checkpointOf(log.slice(0, 5))]

  test('may have grown since a checkpoint, but not shrunk', () => {
    expect(verifyLog(log, keys, { checkpoints })).toBeUndefined()
    expect(verifyLog(log.slice(0, 5), keys, { checkpoints })).toBeUndefined()
    expect(verifyLog(log.slice(0, 4), keys, { checkpoints })).toMatchObject({ code: 'cut-short', at: 4 })
  })

  test('that the holder of the key rewrote fails only against a checkpoint', () => {
    const rewritten = playLog(Date.UTC(2026, 5, 1)).log
    expect(verifyLog(rewritten, keys)).toBeUndefined()
    expect(verifyLog(rewritten, keys, { checkpoints })).toMatchObject({ code: 'rewritten', at: 4 })
  })

  test('takes no checkpoint that is edited, untrusted or of another log', () => {
    const against = (checkpoint) => verifyLog(log, keys, { checkpoints: [checkpoint] }).code
    expect(against({ ...checkpoints[0], size: 0 })).toBe('edited')
    expect(against(resigned(checkpoints[0], {}, stranger))).toBe('unknown-key')
    expect(against(resigned(checkpoints[0], { log: 'directory' }))).toBe('foreign')
  })

  test('can be taken up from a known head', () => {
    const from = { size: 3, hash: log[2].hash }
    expect(verifyLog(log.slice(3), keys, { from, checkpoints })).toBeUndefined()
    expect(verifyLog(log.slice(3), keys, { from: { ...from, hash: log[1].hash } }).code).toBe('broken-link')
    expect(verifyLog(log.slice(6), keys, { from: { size: 6, hash: log[5].hash }, checkpoints }).code).toBe('missing')
  })

  test('fails where one of its runs forks', () => {
    const fork = resigned(log[2], { seq: 3, prev: log[2].hash })
    expect(verifyLog([...log.slice(0, 3), fork], keys)).toMatchObject({ code: 'out-of-order', at: 3 })
  })

  test('verifies across a change of key, given both', () => {
    const rotated = log.with(-1, resigned(log.at(-1), {}, stranger))
    expect(verifyLog(rotated, new TrustedKeys([stranger.publicKey, signer.publicKey]))).toBeUndefined()
  })
})
