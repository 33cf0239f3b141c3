/** One Durable Object, and its chain: a shard of a stream. */
export interface Log {
  readonly stream: string
  readonly shard: number
}

export const logName = ({ stream, shard }: Log): string => `${stream}.${shard}`

export interface RunAddress extends Log {
  readonly policyVersion: number
}

const RUN_ID = /^run_[\da-z]{9}[\da-f]{20}\.([A-Za-z][\w-]{0,63})\.(0|[1-9]\d{0,2})\.(0|[1-9]\d{0,8})$/

/** How the ids of runs that open at this time begin. */
export const idPrefixAt = (time: number): string => `run_${Math.max(0, time).toString(36).padStart(9, '0')}`

/** Sorts by start time, and tells a Worker where the run lives and which policy it pinned. */
export const runId = (address: RunAddress, now: number, random: string): string =>
  `${idPrefixAt(now)}${random.slice(0, 20)}.${logName(address)}.${address.policyVersion}`

export function parseRunId(id: string): RunAddress | undefined {
  const [, stream, shard, policyVersion] = RUN_ID.exec(id) ?? []
  return stream === undefined ? undefined : { stream, shard: Number(shard), policyVersion: Number(policyVersion) }
}

export const openedAt = (run: string): number => Number.parseInt(run.slice('run_'.length, 'run_'.length + 9), 36)

/** Unique across runs, since upstreams take it as an idempotency key, and the same again in a replay. */
export const stepId = (run: string, index: number): string =>
  `step_${run.slice('run_'.length, run.indexOf('.'))}_${String(index).padStart(5, '0')}`

export const stepIndex = (id: string): number => Number(id.slice(id.lastIndexOf('_') + 1))
