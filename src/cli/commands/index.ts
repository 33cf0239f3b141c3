import type { CommandTable } from '../run'

/** Each is loaded on use, so that one command does not pay for another's libraries. */
export const COMMANDS: CommandTable = {
  dev: () => import('./dev'),
  mcp: () => import('./mcp'),
  check: () => import('./check'),
  test: () => import('./test'),
  export: () => import('./export'),
  verify: () => import('./verify'),
  checkpoint: () => import('./checkpoint'),
  trajectory: () => import('./trajectory'),
  replay: () => import('./replay'),
}
