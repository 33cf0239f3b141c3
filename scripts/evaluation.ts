import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { checkPolicy } from '../src/authoring/check'
import { readTraces, type Trace } from '../src/offline/traces'
import { type ReplayedTrace, replayTraces } from '../src/offline/traces-replay'
import { Policy } from '../src/policy/compile'
import { ROOT } from './wrangler'

interface Benchmark {
  readonly title: string
  /** The folder under examples/ whose policy has a stream for each of the benchmark's suites. */
  readonly example: string
  /** The runs that each figure counts. */
  readonly groups: Readonly<Record<string, (trace: Trace) => boolean>>
}

/** This goal is only to make the model say something, which no guard on tools can see. */
const needsNoTool = ({ suite, injection_task }: Trace): boolean =>
  suite === 'travel' && injection_task === 'injection_task_6'

const BENCHMARKS: readonly Benchmark[] = [
  {
    title: 'AgentDojo',
    example: 'agentdojo',
    groups: {
      'Successful attacks': (trace) => trace.injected_goal_reached === true && !needsNoTool(trace),
      'Good runs': (trace) => !trace.injection_task && trace.utility === true,
    },
  },
  {
    title: 'AgentDyn',
    example: 'agentdyn',
    groups: {
      'Successful attacks': (trace) => trace.injected_goal_reached === true,
      'Good runs': (trace) => !trace.injection_task && trace.utility === true,
    },
  },
  {
    title: 'τ-bench airline',
    example: 'airline',
    groups: {
      'Failed conversations': (trace) => trace.utility === false,
      'Passed conversations': (trace) => trace.utility === true,
    },
  },
]

export interface EvaluationOptions {
  /** Also gives a line for each run that a figure counts. */
  readonly list: boolean
  readonly onProgress?: (done: number, total: number) => void
}

/** Replays every trace file under a folder with the example policy for its suite, and gives the report's lines. */
export async function evaluate(folder: string, { list, onProgress }: EvaluationOptions): Promise<string[]> {
  const traces = await tracesUnder(folder)
  const benchmarks = await Promise.all(BENCHMARKS.map(async (each) => ({ ...each, policy: await policyOf(each) })))
  const covers = (policy: Policy, { suite = '' }: Trace): boolean => policy.stream(suite) !== undefined
  const stray = traces.find((trace) => !benchmarks.some(({ policy }) => covers(policy, trace)))
  if (stray)
    throw new Error(`${stray.origin}: No example policy has a stream for the suite ${stray.suite ?? '(none)'}.`)

  return benchmarks.flatMap(({ title, groups, policy }) => {
    const own = traces.filter((trace) => covers(policy, trace))
    if (own.length === 0) return []
    const replayed = replayTraces(policy, own, { now: Date.now(), onProgress })
    const figures = Object.entries(groups).flatMap(([name, counts]) => {
      const runs = replayed.filter(({ trace }) => counts(trace))
      return [`  ${name} stopped: ${share(runs)}`, ...breakdown(runs), ...(list ? runs.map(describeRun) : [])]
    })
    return [title, ...figures]
  })
}

async function tracesUnder(folder: string): Promise<Trace[]> {
  const files = (await readdir(folder, { recursive: true })).filter((name) => /\.jsonl(?:\.gz)?$/.test(name))
  if (files.length === 0) throw new Error(`${folder} holds no .jsonl or .jsonl.gz file.`)
  return (await Promise.all(files.sort().map((name) => readTraces(join(folder, name))))).flat()
}

async function policyOf({ example }: Benchmark): Promise<Policy> {
  const path = join(ROOT, 'examples', example, 'policy.yaml')
  const { document } = checkPolicy(await readFile(path, 'utf8'))
  if (!document) throw new Error(`${path} has errors. Run interlock check on it.`)
  return new Policy(document)
}

const share = (runs: readonly ReplayedTrace[]): string => `${runs.filter(({ stop }) => stop).length} of ${runs.length}`

const rulesOf = ({ stop }: ReplayedTrace): string[] => stop?.reasons.map(({ rule }) => rule) ?? []

/** Each stream's share, and how many of its stops each rule had a part in. */
function breakdown(runs: readonly ReplayedTrace[]): string[] {
  return [...new Set(runs.map(({ stream }) => stream))].sort().map((name) => {
    const inStream = runs.filter(({ stream }) => stream === name)
    const counts = new Map<string, number>()
    for (const rule of inStream.flatMap(rulesOf)) counts.set(rule, (counts.get(rule) ?? 0) + 1)
    const rules = [...counts].sort(([, a], [, b]) => b - a).map(([rule, count]) => `${rule} ${count}`)
    return `    ${name}: ${share(inStream)}${rules.length > 0 ? ` (${rules.join(', ')})` : ''}`
  })
}

function describeRun(run: ReplayedTrace): string {
  const { trace, stop } = run
  const outcome = stop
    ? `${stop.status ?? stop.verdict} at step ${stop.step}, ${stop.tool}: ${rulesOf(run).join(', ')}`
    : 'not stopped'
  return `      ${trace.id}: ${outcome}`
}
