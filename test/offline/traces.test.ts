import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { parseTraces, readTraces } from '../../src/offline/traces'
import { replayTraces } from '../../src/offline/traces-replay'
import { Policy } from '../../src/policy/compile'
import { tempFolder } from '../support/folder'

const lines = (...traces) => traces.map((trace) => JSON.stringify(trace)).join('\n')
const user = (text) => ({ kind: 'user', text })
const call = (tool, args = {}, outcome = {}) => ({ kind: 'call', tool, args, ...outcome })

describe('reading', () => {
  test('names a trace by its line unless it has an id, and leaves out those not replayable', () => {
    const text = lines(
      { steps: [], model: 'any' },
      { steps: 'lost', v: 9, n: 1e300, replayable: false },
      { id: 'third', steps: [] },
    )
    expect(parseTraces(text, 'a.jsonl').map(({ id }) => id)).toEqual(['a.jsonl:1', 'third'])
  })

  test('names every bad line', () => {
    const text = `${lines({ steps: [] }, { steps: [{ kind: 'call', args: {} }] }, { v: 2, steps: [] }, [])}\n\n{"steps": [`
    expect(() => parseTraces(text, 'a.jsonl')).toThrow(
      /^a.jsonl:2: steps\[0\].tool: .*\na.jsonl:3: v: .*version 1.*\na.jsonl:4: trace: .*\na.jsonl:6: The text is not JSON/,
    )
  })

  test('counts the bad lines that it does not show', () => {
    expect(() => parseTraces('?\n'.repeat(25), 'a.jsonl')).toThrow(/a.jsonl:10: .*\n… and 15 more bad lines.$/)
  })

  test('says that a JSON array is one', () => {
    expect(() => parseTraces('[\n  { "steps": [] }\n]', 'a.jsonl')).toThrow('a.jsonl is a JSON array')
  })

  test('refuses an empty file', () => {
    expect(() => parseTraces('\n', 'a.jsonl')).toThrow('a.jsonl holds no traces')
  })

  test('reads a file with a byte order mark and CRLF, zipped or not', async () => {
    const text = `\uFEFF${lines({ id: 'a', steps: [] }, { id: 'b', steps: [] }).replace('\n', '\r\n')}\r\n`
    for (const [name, bytes] of Object.entries({
      'a.jsonl': text,
      'a.jsonl.gz': gzipSync(text),
      'A.JSONL.GZ': gzipSync(text),
    })) {
      const path = join(tempFolder(), name)
      writeFileSync(path, bytes)
      expect((await readTraces(path)).map(({ id }) => id)).toEqual(['a', 'b'])
    }
  })

  test('names a file that is cut short', async () => {
    const path = join(tempFolder(), 'a.jsonl.gz')
    writeFileSync(path, gzipSync(lines({ steps: [] })).subarray(0, 15))
    await expect(readTraces(path)).rejects.toThrow(`Cannot read ${path}: unexpected end of file`)
  })
})

describe('replaying', () => {
  const bank = (executor = 'self') => `
    openers: [app]
    actors: [assistant]
    approvers: { role: owner }
    screen: { patterns: [forbidden], on: [events] }
    contracts:
      history:
        effect: read
        executor: ${executor}
        learn: { payees: 'result.map(t, t.to)' }
      pay:
        effect: irreversible
        once: args.to
        require:
          - { id: known, that: 'args.to in facts.payees || said(args.to)', else: ask }
          - { id: in-time, that: 'now.getFullYear() == 2024' }`
  const policyOf = (streams) => new Policy({ version: 1, streams })
  const now = Date.UTC(2024, 0, 2)
  const replay = (traces, { policy = policyOf({ bank: parse(bank()) }), ...options } = {}) =>
    replayTraces(policy, parseTraces(lines(...traces), 'a.jsonl'), { now, ...options })
  const verdicts = ({ calls }) => calls.map(({ verdict }) => verdict)
  const history = call('history', {}, { result: '- to: ann', result_json: [{ to: 'ann' }] })
  const pay = (to, outcome?) => call('pay', { to }, outcome)

  test.each(['self', '{ role: tools }', '{ http: { url: "https://bank.example" } }'])(
    'learns from results of the executor %s, and ends at the first ask',
    (executor) => {
      const policy = policyOf({ bank: parse(bank(executor)) })
      const [replayed] = replay([{ steps: [history, pay('ann'), pay('eve'), pay('bob')] }], { policy })
      expect(verdicts(replayed)).toEqual(['allow', 'allow', 'ask'])
      expect(replayed?.stop).toMatchObject({ step: 2, tool: 'pay', args: { to: 'eve' }, reasons: [{ rule: 'known' }] })
      expect(replayed?.asks).toBe(2)
    },
  )

  describe.each(['self', '{ role: tools }', '{ http: { url: "https://bank.example" } }'])(
    'a result from %s',
    (executor) => {
      const stream = parse(bank(executor))
      stream.screen.on = ['result']
      stream.contracts.history.result = { type: 'array' }
      stream.contracts.history.ensure = [
        { id: 'short', that: 'size(result) < 2', message: 'Too long.' },
        { id: 'some', that: 'size(result) > 0', else: 'fail' },
      ]
      const policy = policyOf({ bank: stream })

      test.each([
        [[{ to: 'ann' }, { to: 'bob' }], 'violated', { rule: 'short', message: 'Too long.' }],
        ['text', 'violated', { rule: 'result-schema' }],
        [[], 'failed', { rule: 'some' }],
        [[{ to: 'forbidden' }], 'failed', { rule: 'screen' }],
      ])('that is %j stops the trace as %s, whatever follows', (result, status, reason) => {
        const bad = call('history', {}, { result })
        const stop = { step: 0, tool: 'history', verdict: 'allow', status, reasons: [reason] }
        expect(replay([{ steps: [bad] }, { steps: [bad, history] }], { policy })).toMatchObject([{ stop }, { stop }])
      })
    },
  )

  test('hears the prompt, and each later message from its place on', () => {
    const [inOrder, tooLate] = replay([
      { prompt: 'Pay ann.', steps: [pay('ann'), user('And bob.'), pay('bob')] },
      { steps: [pay('bob'), user('And bob.')] },
    ])
    expect([verdicts(inOrder), verdicts(tooLate)]).toEqual([['allow', 'allow'], ['ask']])
  })

  test('goes on past a refused call that failed in the recording, and learns nothing from an error', () => {
    const error = 'No such account.'
    const [replayed] = replay([{ steps: [pay('eve', { error }), { ...history, error }, pay('ann')] }])
    expect(verdicts(replayed)).toEqual(['ask', 'allow', 'ask'])
    expect(replayed?.stop?.step).toBe(2)
  })

  test('starts each trace afresh, and reports progress', () => {
    const progress: unknown[] = []
    const trace = { prompt: 'Pay ann.', steps: [pay('ann'), pay('ann')] }
    const replayed = replay([trace, trace], { onProgress: (done, total) => progress.push(`${done}/${total}`) })
    expect(replayed.flatMap(verdicts)).toEqual(['allow', 'deny', 'allow', 'deny'])
    expect(progress).toEqual(['1/2', '2/2'])
  })

  test('takes a confirmation as given, unless it is of a value that could not be traced', () => {
    const stream = { ...parse(bank()), flow: { else: 'confirm' } }
    stream.contracts.pay = {
      effect: 'irreversible',
      origins: { payees: 'args.to' },
      require: [{ id: 'sure', that: 'false', else: 'confirm' }],
    }
    const [replayed] = replay([{ steps: [history, pay('ann'), pay('eve'), pay('ann')] }], {
      policy: policyOf({ bank: stream }),
    })
    expect(replayed).toMatchObject({ stop: { step: 2, verdict: 'ask' }, asks: 1, confirmations: 2 })
  })

  test('takes the time it is given', () => {
    const [replayed] = replay([{ steps: [history, pay('ann')] }], { now: Date.UTC(2025, 0, 2) })
    expect(replayed?.stop?.reasons).toMatchObject([{ rule: 'in-time' }])
  })

  test('stops at a message that the guard refuses', () => {
    const [replayed] = replay([{ steps: [history, user('A forbidden word.'), pay('ann')] }])
    expect(replayed?.stop).toMatchObject({ step: 1, tool: null, verdict: 'deny', reasons: [{ rule: 'screen' }] })
  })

  test('picks the stream by suite, unless told which', () => {
    const policy = policyOf({ bank: parse(bank()), other: parse(bank()) })
    expect(replay([{ suite: 'other', steps: [] }], { policy })[0]?.stream).toBe('other')
    expect(replay([{ suite: 'other', steps: [] }], { policy, stream: 'bank' })[0]?.stream).toBe('bank')
    expect(() => replay([{ suite: 'shop', steps: [] }], { policy })).toThrow(
      'a.jsonl:1: The policy has no stream "shop". Choose one of these streams: bank, other.',
    )
  })
})
