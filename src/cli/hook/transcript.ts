import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

const TAIL_BYTES = 1024 * 1024

/**
 * Codex leaves a command's exit code out of its event, but has written it to its transcript by then. That format is
 * not documented, so anything unexpected gives nothing.
 */
export function exitCodeIn(transcript: string | undefined, call: string | undefined): number | undefined {
  if (!transcript || !call) return undefined
  try {
    // The first line may be cut. A command's output cannot forge one, since it is inside a JSON string.
    const lines = tailOf(transcript).split('\n').slice(1)
    const line = lines.findLast((each) => each.includes(`"type":"CommandExecution","id":${JSON.stringify(call)}`))
    return line ? JSON.parse(line).payload.item.exit_code : undefined
  } catch {
    return undefined
  }
}

function tailOf(path: string): string {
  const file = openSync(path, 'r')
  try {
    const buffer = Buffer.allocUnsafe(TAIL_BYTES)
    const start = Math.max(0, fstatSync(file).size - TAIL_BYTES)
    return buffer.toString('utf8', 0, readSync(file, buffer, 0, TAIL_BYTES, start))
  } finally {
    closeSync(file)
  }
}
