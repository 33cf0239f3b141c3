import type { Command } from '../command'
import type { CommandTable } from '../run'

/** One command of a module that holds several. */
const member =
  <Name extends string>(load: () => Promise<Record<NoInfer<Name>, Command>>, name: Name): CommandTable[string] =>
  async () => ({ default: (await load())[name] })

const approvals = () => import('./approvals')
const brakes = () => import('./brakes')
const status = () => import('./status')

/** Each is loaded on use, so that one command does not pay for another's libraries. */
export const COMMANDS: CommandTable = {
  dev: () => import('./dev'),
  hook: () => import('./hook'),
  mcp: () => import('./mcp'),

  init: () => import('./init'),
  draft: () => import('./draft'),
  schema: () => import('./schema'),
  check: () => import('./check'),
  test: () => import('./test'),
  try: () => import('./try'),
  diff: () => import('./diff'),
  push: () => import('./push'),
  activate: () => import('./activate'),
  policies: () => import('./policies'),

  doctor: () => import('./doctor'),
  tenants: () => import('./tenants'),
  principals: () => import('./principals'),
  keys: () => import('./keys'),
  changes: () => import('./changes'),
  grants: () => import('./grants'),
  secrets: () => import('./secrets'),
  whoami: member(status, 'whoami'),

  status: member(status, 'status'),
  runs: () => import('./runs'),
  inbox: member(approvals, 'inbox'),
  approve: member(approvals, 'approve'),
  reject: member(approvals, 'reject'),
  lessons: () => import('./lessons'),

  pause: member(brakes, 'pause'),
  resume: member(brakes, 'resume'),
  halt: member(brakes, 'halt'),
  suspend: member(brakes, 'suspend'),
  restore: member(brakes, 'restore'),
  stop: member(brakes, 'stop'),
  start: member(brakes, 'start'),
  resolve: member(brakes, 'resolve'),
  rollback: member(brakes, 'rollback'),

  export: () => import('./export'),
  verify: () => import('./verify'),
  checkpoint: () => import('./checkpoint'),
  trajectory: () => import('./trajectory'),
  replay: () => import('./replay'),
}
