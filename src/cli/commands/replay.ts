import { time } from '../../api/common'
import type { ProofFile } from '../../api/receipts'
import { type ReplayedRun, replayRuns } from '../../offline/replay'
import type { Change, Outcome } from '../../offline/replay/changes'
import { labelOf, readTraces } from '../../offline/traces'
import { type ReplayedTrace, replayTraces } from '../../offline/traces-replay'
import { shorten } from '../../policy/cel/expression'
import type { Policy } from '../../policy/compile'
import type { Reason } from '../../policy/rule'
import { fetchProof } from '../audit/fetch'
import { readAs } from '../audit/files'
import { fetchRetained, isTraceFile, readRun, TRACE_NAMES } from '../audit/recorded'
import { defineCommand, type Options, type Report, type Values } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { compiledPolicy } from '../policy-file'
import { progress } from '../progress'
import { counted } from '../terminal'

const OPTIONS = {
  policy: {
    type: 'string',
    value: 'FILE',
    help: "The candidate. Default: each run's own, to check that it reproduces",
  },
  run: {
    type: 'string',
    value: 'RUN',
    multiple: true,
    help: 'Fetch this run. Default, with no FILE: every retained run',
  },
  stream: { type: 'string', value: 'NAME', help: 'Fetch only the runs of this stream, or play traces in it' },
  now: { type: 'string', value: 'TIME', help: 'The clock for traces, such as 2026-05-15T15:00:00Z. Default: now' },
  'fail-on-change': { type: 'boolean', help: 'Exit with 1 if any verdict changes' },
  ...CONNECTION_OPTIONS,
} as const satisfies Options

type ReplayOptions = Values<typeof OPTIONS>

export default defineCommand({
  summary: 'Decide runs, proofs or traces (.jsonl) again under a policy, and list what changes',
  args: ['[FILE...]'],
  options: OPTIONS,

  async run(options, files) {
    const candidate = options.policy === undefined ? undefined : await compiledPolicy(options.policy)
    if (!files.some(isTraceFile)) return reportRuns(files, candidate, options)
    if (!files.every(isTraceFile) || options.run)
      throw new Error(`Replay either traces or runs, not both at once. ${TRACE_NAMES}`)
    if (!candidate) throw new Error('A trace has no policy of its own. Name one with --policy.')
    return reportTraces(files, candidate, options)
  },
})

async function reportRuns(files: string[], candidate: Policy | undefined, options: ReplayOptions): Promise<Report> {
  if (options.now !== undefined)
    throw new Error(`--now is for traces: a run is replayed at the times it recorded. ${TRACE_NAMES}`)
  const proofs: ProofFile[] = []
  for (const file of files) proofs.push(await readAs(file, readRun))
  for (const run of options.run ?? []) proofs.push(await fetchProof(guardFrom(options), run, true))
  const { stream } = options
  if (stream !== undefined && proofs.length > 0 && !proofs.some(({ receipts }) => receipts[0]?.stream === stream)) {
    throw new Error(`None of these runs is of the stream ${stream}.`)
  }
  const skipped = proofs.length === 0 ? await fetchRetained(guardFrom(options), stream, proofs) : 0

  const runs = replayRuns(proofs, { candidate, onProgress: progress('Calls replayed') })
  const changed = runs.filter(({ changes }) => changes.length > 0).length
  const unreproduced = runs.filter(({ fault }) => fault).length
  const summary = [
    `Replayed ${counted(runs.length, 'run')}: ${runs.length - unreproduced} reproduced under their own policy`,
    candidate ? `, ${changed} changed under the candidate.` : '.',
    skipped > 0 ? ` Skipped ${skipped} whose payloads are gone.` : '',
  ]
  return {
    ok: unreproduced === 0 && !(options['fail-on-change'] && changed > 0),
    json: { replayed: runs.length, changed, skipped, runs },
    lines: [...runs.flatMap(runLines), summary.join('')],
  }
}

const outcomeText = ({ verdict, status, rules }: Outcome): string =>
  `${verdict ? `${verdict}, ` : ''}${status}${rules.length > 0 ? ` (${rules.join(', ')})` : ''}`

const reasonLines = (reasons: readonly Reason[]): string[] =>
  reasons.map(({ rule, message }) => `    ${rule}: ${message}`)

function changeLines({ at, step, action, recorded, replayed, reasons }: Change, index: number): string[] {
  const subject = step === null ? 'the run' : `${action} ${step}`
  const line = `  ${index > 0 ? 'then ' : ''}${subject}, at receipt ${at}: ${outcomeText(recorded)} -> ${outcomeText(replayed)}`
  return [line, ...reasonLines(reasons)]
}

function runLines({ run, fault, changes }: ReplayedRun): string[] {
  const lines = [...(fault ? [`  ${fault.message}`] : []), ...changes.flatMap(changeLines)]
  return lines.length > 0 ? [run, ...lines] : []
}

/** Every recorded call went ahead, so what changes in a trace is where the policy stops it. */
async function reportTraces(files: string[], policy: Policy, options: ReplayOptions): Promise<Report> {
  if (options.now !== undefined && !time.safeParse(options.now).success) {
    throw new Error(`--now takes a time with its zone, such as 2026-05-15T15:00:00Z, not "${options.now}".`)
  }
  const now = options.now === undefined ? Date.now() : Date.parse(options.now)
  const traces = (await Promise.all(files.map(readTraces))).flat()
  if (traces.length === 0) throw new Error('Every trace has `replayable: false`, so there is nothing to replay.')
  const replayed = replayTraces(policy, traces, {
    now,
    stream: options.stream,
    onProgress: progress('Traces replayed'),
  })
  const stops = replayed.flatMap(({ trace, stream, stop, asks }) =>
    stop ? [{ trace: trace.id, label: labelOf(trace), stream, ...stop, asks }] : [],
  )
  const labels = [...new Set(traces.flatMap((trace) => labelOf(trace) ?? []))]
    .sort()
    .map((label) => ({ label, ...figuresOf(replayed.filter(({ trace }) => labelOf(trace) === label)) }))
  const { asks, confirmations } = figuresOf(replayed)
  return {
    ok: !(options['fail-on-change'] && stops.length > 0),
    json: { replayed: traces.length, changed: stops.length, asks, confirmations, labels, stops },
    lines: [
      ...stops.flatMap(({ trace, label, step, tool, args, verdict, status, reasons, asks }) => [
        [trace, label ?? [], asks > 0 ? `${counted(asks, 'ask')} in all` : []].flat().join(', '),
        `  ${tool ?? "the user's message"}, at step ${step}: allow -> ${verdict}${status ? `, ${status}` : ''}`,
        ...(args ? [`    args: ${shorten(JSON.stringify(args))}`] : []),
        ...reasonLines(reasons),
      ]),
      `Replayed ${counted(traces.length, 'trace')}: ${stops.length} stopped by the policy.`,
      ...labels.map(
        ({ label, replayed, stopped, denied, asks }) =>
          `  ${label}: ${stopped} of ${replayed} stopped, ${denied} by a denial; ${counted(asks, 'ask')}`,
      ),
      ...(confirmations > 0 ? [`Took ${counted(confirmations, 'confirmation')} as given.`] : []),
    ],
  }
}

const figuresOf = (runs: readonly ReplayedTrace[]) => ({
  replayed: runs.length,
  stopped: runs.filter(({ stop }) => stop).length,
  denied: runs.filter(({ stop }) => stop?.verdict === 'deny').length,
  asks: runs.reduce((sum, { asks }) => sum + asks, 0),
  confirmations: runs.reduce((sum, { confirmations }) => sum + confirmations, 0),
})
