import type { Guard } from './guard'
import { inspect } from './inspector'
import { drive, type Server } from './load'

interface Profile {
  readonly nodes: { id: number; callFrame: { functionName: string }; children?: number[] }[]
  readonly samples: number[]
}

/** A sample belongs to the innermost of these functions that is on its stack. */
const PARTS: Readonly<Record<string, RegExp>> = {
  'hashing and canonical JSON': /^(sha256|canonical)\d*$/,
  signing: /^sign\d*$/,
  'CEL and JSON Schema': /^(admit|checkRule|evaluate)\d*$/,
  'the rest of decide': /^decide\d*$/,
  'serialising and storing': /^(commit|fold)$/,
  sealing: /^(seal|confirm)\d*$/,
  'sending the answer': /^send\d*$/,
  'garbage collection': /^\(garbage/,
  'the runtime': /^\(program\)$/,
}
const REST = 'parsing, authentication and validation'

/** The share of the isolate's busy time that each part takes, under one client. */
export async function profile(guard: Guard, tenant: Server): Promise<Record<string, number>> {
  const inspector = await inspect(guard.runtime)
  await inspector('Profiler.enable')
  await inspector('Profiler.setSamplingInterval', { interval: 200 })
  await inspector('Profiler.start')
  await drive({ ...tenant, settle: undefined }, { clients: 1, requests: 4000, size: 1 })
  const { nodes, samples } = (await inspector<{ profile: Profile }>('Profiler.stop')).profile

  // A parent comes before its children.
  const partOf = new Map<number, string>()
  for (const { id, callFrame, children = [] } of nodes) {
    const own = Object.entries(PARTS).find(([, names]) => names.test(callFrame.functionName))?.[0]
    const part = callFrame.functionName === '(idle)' ? 'idle' : (own ?? partOf.get(id) ?? REST)
    for (const node of [id, ...children]) partOf.set(node, part)
  }
  const busy = samples.map((id) => partOf.get(id)).filter((part) => part !== 'idle')
  const share = (part: string): number => (100 * busy.filter((other) => other === part).length) / busy.length
  return Object.fromEntries([REST, ...Object.keys(PARTS)].map((part) => [part, share(part)]))
}
