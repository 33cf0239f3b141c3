import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import type { ProofFile } from '../../src/api/receipts'
import { decodeText } from '../../src/base/json'
import { buildProof, completionFault, proofText, verifyProof } from '../../src/receipts/proof'
import { readCheckpoint, readKeys, readProof } from '../../src/receipts/read'
import { checkpointOf, keys, playLog, resigned, signer } from './chains'

const { log, completed, halted } = playLog()
const text = proofText(completed)

/** The code of the fault, the message of the refusal, or nothing. */
function objection(file: string | Uint8Array) {
  let proof: ProofFile
  try {
    proof = readProof(decodeText(Buffer.from(file)))
  } catch (error) {
    expect(error).not.toBeInstanceOf(TypeError)
    expect(error).not.toBeInstanceOf(RangeError)
    return error.message
  }
  return verifyProof(proof, keys)?.code
}

describe('a proof file', () => {
  test.each([
    ['as it was written', text],
    ['with a byte order mark and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['indented', JSON.stringify(completed, null, 2)],
    ['with other spellings of the same values', text.replace('ï', '\\u00EF').replace('1e+21', '1.0E21')],
    ['with no payloads or policy', proofText({ v: 1, type: 'proof', receipts: completed.receipts })],
  ])('verifies %s', (_, file) => {
    expect(objection(file)).toBeUndefined()
  })

  test.each([
    ['an edited payload', text.replace('"exit":0', '"exit":1'), 'payload'],
    ['a dropped payload', proofText({ ...completed, payloads: completed.payloads.slice(0, -1) }), 'payload'],
    ['an edited policy', text.replace('exit == 0', 'exit >= 0'), 'policy'],
    ['a repeated member', text.replace('"exit":0', '"exit":1,"\\u0065xit":0'), '"exit" twice'],
    ['an unsigned member', text.replace('{', '{"approved":true,'), 'approved'],
    ['an unsigned __proto__', text.replace('{', '{"__proto__":{},'), '__proto__'],
    ['keys of its own', proofText({ ...completed, keys: [signer.publicKey] }), 'keys'],
    ['a digit that rounding hides', text.replace('0.30000000000000004', '0.30000000000000005'), 'The number 0.3'],
    ['a negative zero', text.replace('"exit":0', '"exit":-0'), 'The number -0'],
    ['an infinite number', text.replace('1e+21', '1e921'), 'The number 1e921'],
    ['half a surrogate pair', text.replace('ï', '\\ud800'), 'surrogate'],
    ['a later version', text.replace('"v":1', '"v":3'), 'version 3'],
    ['no bottom', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'depth limit'],
    ['nothing in it', '\n', 'empty'],
  ])('fails with %s', (_, file, cause) => {
    expect(objection(file)).toContain(cause)
  })

  test('fails with any one byte changed, unless it still says the same', () => {
    const bytes = Buffer.from(text)
    const saysTheSame = (file) =>
      file
        .toString()
        .replace(/[\t\r\n ]/g, '\n')
        .replace(/1[eE][+0]21/, '1e+21') === text.replaceAll(' ', '\n')
    const nearby = fc.constantFrom(...Buffer.from('0159aAeE-+_=. \t"\\,{}'))
    const change = fc.tuple(fc.noBias(fc.nat(bytes.length - 1)), fc.oneof(fc.nat(255), nearby))
    fc.assert(
      fc.property(change, ([at, byte]) => {
        const file = Buffer.from(bytes).fill(byte, at, at + 1)
        return objection(file) !== undefined || saysTheSame(file)
      }),
      { seed: 1, numRuns: 1500 },
    )
  })
})

test.each([
  ['proof', readProof, text],
  ['checkpoint', readCheckpoint, JSON.stringify(checkpointOf(log))],
  ['key set', readKeys, JSON.stringify({ keys: [signer.publicKey] })],
])('a mangled %s is read, or refused with a reason', (_, read, sample) => {
  const place = fc.noBias(fc.nat(sample.length))
  const spliced = fc
    .tuple(place, fc.nat(80), fc.oneof(fc.string(), fc.json()))
    .map(([at, length, insert]) => sample.slice(0, at) + insert + sample.slice(at + length))
  fc.assert(
    fc.property(fc.oneof(spliced, fc.json()), (file) => {
      try {
        read(file)
      } catch (error) {
        expect(error.message).toMatch(/^(It |An object |A string |The number )/)
      }
    }),
    { seed: 1, numRuns: 400 },
  )
})

test('only a run that ended on evidence of its own counts as completed', () => {
  const { receipts } = completed
  const ending = (changes) => completionFault(receipts.with(-1, { ...receipts.at(-1), ...changes }))?.message
  expect(ending({})).toBeUndefined()
  expect(ending({ verified: false, evidence: [] })).toContain('unverified')
  expect(ending({ evidence: [{ rule: 'tests-pass', receipts: [halted.receipts[0].hash] }] })).toContain('not a receipt')
  expect(completionFault(halted.receipts).message).toContain('halted')
  expect(completionFault(receipts.slice(0, -1)).message).toContain('not ended')
})

describe("receipts after a run's end", () => {
  const end = completed.receipts.at(-1)
  const { step } = completed.receipts.find((receipt) => receipt.step)
  const unchained = {
    run: null,
    run_seq: null,
    run_prev: null,
    ended_run: end.run,
    type: 'step.rollback',
    step: 'undo',
  }
  const later = (after, changes = {}) => resigned(end, { ...unchained, seq: end.seq + after, ...changes })
  const proof = (...more) => proofText({ v: 2, type: 'proof', receipts: [...completed.receipts, ...more] })

  test.each([
    ['verify in order', proof(later(1), later(5)), undefined],
    ['are not repeated', proof(later(1), later(1)), 'out-of-order'],
    ["are not another run's", proof(later(1, { ended_run: 'other' })), 'foreign'],
    ['are signed', proof({ ...later(1), status: 'failed' }), 'edited'],
    ['are there if the version says so', proof(), 'edited'],
    [
      'do not stand in for the end',
      proofText({ v: 2, type: 'proof', receipts: completed.receipts.with(-1, later(1)) }),
      'foreign',
    ],
  ])('%s', (_, file, code) => {
    expect(objection(file)).toBe(code)
  })

  test.each([
    [step, ['allowed'], 'not-completed'],
    [step, ['allowed', 'verified'], 'not-completed'],
    [step, ['allowed', 'failed'], undefined],
    ['another', ['verified'], undefined],
  ])('a rollback of step %s that is %j makes the completion %s', (undoes, statuses, code) => {
    const rollback = statuses.map((status, at) => later(at + 1, { undoes, status }))
    expect(completionFault([...completed.receipts, ...rollback])?.code).toBe(code)
  })
})

describe('building a proof', () => {
  const oneAPage =
    (items) =>
    async (cursor = '0') => ({
      items: [items[Number(cursor)]],
      cursor: Number(cursor) + 1 < items.length ? String(Number(cursor) + 1) : null,
    })
  const payloads = completed.receipts.map(({ seq }, at) => ({ seq, payload: completed.payloads[at] }))
  const source = {
    receipts: oneAPage(completed.receipts),
    payloads: oneAPage(payloads),
    policy: async () => completed.policy,
  }

  test('reads every page, and leaves out payloads written since', async () => {
    const later = oneAPage([...payloads, { seq: 99, payload: {} }])
    expect(await buildProof({ ...source, payloads: later }, { payloads: true })).toEqual(completed)
  })

  test('refuses where a payload is gone, or past its limit', async () => {
    const partly = { ...source, payloads: oneAPage(payloads.slice(1)) }
    await expect(buildProof(partly, { payloads: true })).rejects.toMatchObject({ code: 'not-retained' })
    await expect(buildProof(source, { payloads: false, maxBytes: 1000 })).rejects.toMatchObject({ code: 'too-large' })
  })
})
