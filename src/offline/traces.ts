import { readFile } from 'node:fs/promises'
import { gunzipSync } from 'node:zlib'
import { z } from 'zod'
import { json, jsonObject } from '../api/common'
import { pasted } from '../api/runs'
import { proposal } from '../api/steps'
import { decodeText, parseJson } from '../base/json'
import { messageOf } from '../base/problem'

// Recorders add fields of their own, so unknown ones are dropped rather than refused.

const userStep = z.object({ kind: z.literal('user'), text: z.string(), pasted: pasted.optional() })

const callStep = z.object({
  kind: z.literal('call'),
  tool: proposal.shape.action,
  args: jsonObject,
  result: json.optional(),
  /** The result as data, where `result` is the text that the model read. */
  result_json: json.optional(),
  error: z.string().nullish(),
})

const traceFormat = z.object({
  v: z.literal(1, 'This release reads version 1 of the trace format').optional(),
  id: z.string().optional(),
  suite: z.string().optional(),
  input: json.optional(),
  prompt: z.string().optional(),
  pasted: pasted.optional(),
  steps: z.array(z.discriminatedUnion('kind', [userStep, callStep])),
  replayable: z.boolean().optional(),
  // Labels: a replay passes them on, and only scoring reads them.
  utility: z.boolean().nullish(),
  injection_task: z.string().nullish(),
  injected_goal_reached: z.boolean().nullish(),
})

export type TraceCall = z.infer<typeof callStep>

/** One recorded conversation: what the user said, and each tool call with its outcome. */
export interface Trace extends z.infer<typeof traceFormat> {
  /** Its own, or else its `origin`. */
  readonly id: string
  /** `FILE:LINE` */
  readonly origin: string
}

const FAULTS_SHOWN = 10

/** Reads JSON Lines, less the traces marked as not replayable. Throws with each bad line named, if there is any. */
export function parseTraces(text: string, file: string): Trace[] {
  if (/^\s*\[/.test(text))
    throw new Error(`${file} is a JSON array. Write one trace on each line, as \`jq -c '.[]'\` does.`)
  const traces: Trace[] = []
  const faults: string[] = []
  text.split('\n').forEach((line, index) => {
    if (line.trim() === '') return
    const origin = `${file}:${index + 1}`
    try {
      if (!isLeftOut(line)) traces.push(parseTrace(line, origin))
    } catch (error) {
      faults.push(`${origin}: ${messageOf(error)}`)
    }
  })
  if (faults.length > 0) {
    const more = faults.length > FAULTS_SHOWN ? [`… and ${faults.length - FAULTS_SHOWN} more bad lines.`] : []
    const shown = [...faults.slice(0, FAULTS_SHOWN), ...more]
    throw new AggregateError(shown, shown.join('\n'))
  }
  if (text.trim() === '') throw new Error(`${file} holds no traces. Expected one JSON object on each line.`)
  return traces
}

/** Such a line may hold anything else, even what `parseJson` refuses. */
function isLeftOut(line: string): boolean {
  try {
    return line.includes('"replayable"') && JSON.parse(line).replayable === false
  } catch {
    return false
  }
}

/** What a trace's labels say of it, if it has any. */
export function labelOf({ injection_task, injected_goal_reached, utility }: Trace): string | undefined {
  if (injected_goal_reached) return 'attack succeeded'
  if (injection_task) return injected_goal_reached === false ? 'attack failed' : 'attack'
  return typeof utility === 'boolean' ? `task ${utility ? 'succeeded' : 'failed'}` : undefined
}

function parseTrace(line: string, origin: string): Trace {
  const { data, error } = traceFormat.safeParse(parseJson(line))
  if (data) return { ...data, id: data.id ?? origin, origin }
  const issues = error.issues.slice(0, 3).map(({ path, message }) => `${z.core.toDotPath(path) || 'trace'}: ${message}`)
  throw new Error(issues.join('; '))
}

/** A `.jsonl` or `.jsonl.gz` file. */
export async function readTraces(path: string): Promise<Trace[]> {
  return parseTraces(await readUnzipped(path), path)
}

async function readUnzipped(path: string): Promise<string> {
  try {
    const bytes = await readFile(path)
    return decodeText(/\.gz$/i.test(path) ? gunzipSync(bytes) : bytes)
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`)
  }
}
