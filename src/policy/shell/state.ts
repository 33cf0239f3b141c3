import type { SyntaxNode } from 'unbash'
import { UNKNOWN } from './paths'
import { MAX_VALUES } from './words'

/** What earlier commands may have left for a later one. Where a branch decides, every possibility is kept. */
export interface ShellState {
  folders: readonly string[]
  variables: Map<string, readonly string[]>
  functions: Map<string, SyntaxNode>
  pipefail: boolean
  /** Something may end the shell with success before a later command has run. */
  mayExit: boolean
}

export const copyOf = (state: ShellState): ShellState => ({
  ...state,
  variables: new Map(state.variables),
  functions: new Map(state.functions),
})

export function union(...lists: readonly (readonly string[])[]): readonly string[] {
  const all = [...new Set(lists.flat())]
  return all.length > MAX_VALUES ? [UNKNOWN] : all
}

/** Adds to `state` what held before a branch that may not have run. */
export function admitEarlier(state: ShellState, earlier: ShellState): void {
  state.folders = union(state.folders, earlier.folders)
  state.pipefail &&= earlier.pipefail
  for (const [name, values] of earlier.variables) {
    const now = state.variables.get(name)
    if (now !== values) state.variables.set(name, union(values, now ?? []))
  }
}
