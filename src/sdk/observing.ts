import type { Mode } from '../api/common'

const told = new Set<string>()

/** Says once for each stream that it guards nothing, so that nobody ships one believing otherwise. */
export function warnIfObserving(run: string, mode: Mode | undefined): void {
  const [, stream = ''] = mode === 'observe' ? run.split('.') : []
  if (!stream || told.has(stream)) return
  told.add(stream)
  console.warn(`Interlock: the stream ${stream} only observes. None of its rules is enforced.`)
}
