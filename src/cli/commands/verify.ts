import type { ProofFile } from '../../api/receipts'
import { canRederive, type Expectations, unmetExpectation } from '../../offline/gate'
import type { Fault } from '../../receipts/fault'
import type { TrustedKeys } from '../../receipts/keys'
import { verifyProof } from '../../receipts/proof'
import { readCheckpoint, readProof } from '../../receipts/read'
import { afterEnd, ownChain } from '../../receipts/verify'
import { KEYS_OPTION, readAs, trustedKeys } from '../audit/files'
import { type CheckedLog, checkLogs, filesIn, type Segment, segmentAt } from '../audit/logs'
import { defineCommand } from '../command'
import { compiledPolicy } from '../policy-file'
import { isHash } from '../stored-policy'
import { columns, counted } from '../terminal'

const FOR_PROOFS = ['completed', 'that', 'tenant', 'stream', 'policy'] as const

export default defineCommand({
  summary: 'Check proofs, exported logs, or folders of R2 segments, offline',
  args: ['FILE...'],
  options: {
    ...KEYS_OPTION,
    completed: { type: 'boolean', help: 'Fail unless the run completed on evidence' },
    that: { type: 'string', value: 'CEL', multiple: true, help: 'Fail unless this also held when it completed' },
    tenant: { type: 'string', value: 'ID', help: "Fail unless the run is this tenant's" },
    stream: { type: 'string', value: 'NAME', help: "Fail unless the run is this stream's" },
    policy: { type: 'string', value: 'FILE|HASH', help: 'Fail unless the run was opened under this policy' },
    since: {
      type: 'string',
      value: 'CHECKPOINT',
      multiple: true,
      help: 'Fail if the log has lost or changed what this saw',
    },
    partial: { type: 'boolean', help: 'Accept a run that has not ended, or a log without its beginning' },
  },

  async run(options, paths) {
    const { policy, partial = false } = options
    const keys = await trustedKeys(options.keys ?? [])
    const since = await Promise.all((options.since ?? []).map((path) => readAs(path, readCheckpoint)))
    const hash = policy === undefined || isHash(policy) ? policy : (await compiledPolicy(policy)).hash

    const segments: Segment[] = []
    const proofs: CheckedProof[] = []
    for (const path of (await Promise.all(paths.map(filesIn))).flat()) {
      const segment = await segmentAt(path)
      if (segment) segments.push(segment)
      else proofs.push(await checkProof(path, keys, { ...options, policy: hash }))
    }
    const misplaced = segments[0] && FOR_PROOFS.find((name) => options[name] !== undefined)
    if (misplaced) throw new Error(`--${misplaced} is for the proof of one run, and ${segments[0]?.path} holds a log.`)
    if (since.length > 0 && segments.length === 0) throw new Error('--since is for a log. Export one with --log.')

    const logs = await checkLogs(segments, { keys, since, partial })
    const ok = [...proofs, ...logs].every(({ fault }) => !fault)
    return { ok, json: { ok, proofs, logs }, lines: [...proofs.flatMap(proofLines), ...logs.flatMap(logLines)] }
  },
})

/** Nothing is said of a proof that failed: its fields may be anyone's. */
type CheckedProof = { readonly file: string } & (
  | { fault: Fault }
  | ({ fault?: undefined } & ReturnType<typeof summaryOf>)
)

async function checkProof(
  file: string,
  keys: TrustedKeys,
  wanted: Expectations & { partial?: boolean | undefined },
): Promise<CheckedProof> {
  const proof = await readAs(file, readProof)
  const fault = verifyProof(proof, keys, wanted) ?? unmetExpectation(proof, wanted)
  return fault ? { file, fault } : { file, ...summaryOf(proof, Boolean(wanted.completed || wanted.that)) }
}

function summaryOf(proof: ProofFile, gated: boolean) {
  const { receipts, payloads } = proof
  const { run, tenant, stream, policy } = receipts[0] ?? {}
  const { type, status, time, verified = false, evidence = [] } = ownChain(receipts).at(-1) ?? {}
  const ending = { status: type === 'run.ended' ? status : 'not ended', time, verified, evidence }
  const checked = { receipts: receipts.length, payloads: payloads?.length ?? 0, rederived: gated && canRederive(proof) }
  const later = afterEnd(receipts).map(({ type, time, action, step, status }) => ({ type, time, action, step, status }))
  return { run, tenant, stream, policy, ...ending, ...checked, later }
}

function proofLines(checked: CheckedProof): string[] {
  if (checked.fault) return [`FAILED ${checked.file}: ${checked.fault.message}`]
  const { file, run, tenant, stream, policy, status, time, verified, evidence, receipts, payloads, rederived } = checked
  const basis = status === 'completed' ? (verified ? ' on evidence' : ' unverified') : ''
  const source = rederived ? 'derived again from the payloads' : 'as the guard signed'
  return [
    `OK ${file}: ${counted(receipts, 'receipt')}${payloads > 0 ? ' and their payloads' : ''}`,
    ...columns([
      ['run', `${run}`],
      ['tenant', `${tenant}`],
      ['stream', `${stream}`],
      ['policy', `${policy}`],
      ['status', `${status}${basis}, at ${time}`],
      ...evidence.map(
        ({ rule, receipts }) => ['met', `${rule}: ${counted(receipts.length, 'receipt')}, ${source}`] as const,
      ),
      ...checked.later.map(
        ({ type, action, step, status, time }) =>
          ['later', `${[type, action, step, status].filter(Boolean).join(' ')}, at ${time}`] as const,
      ),
    ]),
  ]
}

function logLines({ log, from, head, checkpoints, fault }: CheckedLog): string[] {
  if (fault) {
    const hint =
      fault.code === 'cut-short' && head.size === 0 ? ['  A checkpoint goes beside its log, with --since.'] : []
    return [`FAILED ${log}: ${fault.place ? `${fault.place}: ` : ''}${fault.message}`, ...hint]
  }
  const held = checkpoints.map(({ size, time }) =>
    from > 0
      ? `  It agrees with the checkpoint of ${time}. Earlier receipts were not checked.`
      : `  It holds all ${size} that the checkpoint of ${time} saw.`,
  )
  return [
    `OK ${log}: ${counted(head.size - from, 'receipt')}${from > 0 ? `, from number ${from} on` : ''}`,
    ...(held.length > 0 ? held : ['  With no checkpoint (--since), nothing shows that its end is there.']),
  ]
}
