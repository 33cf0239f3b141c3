import type { ProofFile } from '../api/receipts'
import type { Observed } from '../authoring/draft/runs'
import type { Policy } from '../policy/compile'
import { recordedCalls } from './replay/recording'
import type { Trace } from './traces'

/** The proposals that went ahead. */
export function observedIn(proofs: readonly ProofFile[]): Observed[] {
  const policies = new Map<string, Policy>()
  return proofs.flatMap((proof) => {
    const calls = recordedCalls(proof, policies)
    const { conversation, inherited } = calls[0]?.consulted ?? {}
    const root = inherited?.parent?.root
    const spender = conversation?.[1].first ?? root?.conversation?.first ?? root?.id
    const allowed = new Set(proof.receipts.filter(({ verdict }) => verdict === 'allow').map(({ step }) => step))
    return calls.flatMap(({ command, run, receipts: [{ step, time }] }) =>
      command.type === 'propose' && allowed.has(step)
        ? { run: spender ?? run, action: command.action, args: command.args, time: Date.parse(time) }
        : [],
    )
  })
}

export const observedInTraces = (traces: readonly Trace[]): Observed[] =>
  traces.flatMap(({ origin, steps }) =>
    steps.flatMap((step) => (step.kind === 'call' ? { run: origin, action: step.tool, args: step.args } : [])),
  )
