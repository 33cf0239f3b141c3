import { BUILT_IN_ROLES } from '../../policy/format'
import type { Path } from './report'
import { didYouMean, listed, quoted } from './suggest'
import type { Analysis, StreamView } from './view'

/** Every role is declared, and every declared role is used. */
export function checkRoles(analysis: Analysis): void {
  const { document, report } = analysis
  const declared = new Set([...(document.roles ?? []), ...BUILT_IN_ROLES])
  const used = new Set(BUILT_IN_ROLES)

  function use(role: string | undefined, path: Path): void {
    if (role === undefined) return
    used.add(role)
    if (declared.has(role) || !analysis.intact(['roles'])) return
    report.add('unknown-role', path, {
      message: `The role ${quoted(role)} is not declared.${didYouMean(role, [...declared])}`,
      fix: `Add it to \`roles\`, or use one of ${listed([...declared])}.`,
    })
  }
  function useAll(roles: readonly string[] | undefined, path: Path): void {
    for (const [index, role] of (roles ?? []).entries()) use(role, [...path, index])
  }

  for (const { document: stream, path, all } of analysis.streams) {
    for (const key of ['actors', 'openers', 'supervisors'] as const) useAll(stream[key], [...path, key])
    use(stream.approvers?.role, [...path, 'approvers', 'role'])
    for (const { document: contract, path } of all) {
      for (const key of ['actors', 'readers'] as const) useAll(contract[key], [...path, key])
      for (const key of ['approvers', 'verifier', 'executor'] as const) {
        const holder = contract[key]
        if (typeof holder === 'object' && 'role' in holder) use(holder.role, [...path, key, 'role'])
      }
    }
  }
  if (!analysis.intact([])) return
  const inRules = analysis.literals()
  for (const [index, role] of (document.roles ?? []).entries()) {
    if (used.has(role) || inRules.has(role)) continue
    const message = `Nothing in the policy uses the role ${quoted(role)}.`
    report.add('unused-role', ['roles', index], { message, fix: 'Remove it, or name it where it was meant to apply.' })
  }
}

export function checkAction(stream: StreamView, action: string | undefined, path: Path): void {
  if (action === undefined || stream.contracts.has(action)) return
  const known = [...stream.contracts.keys()]
  stream.report.add('unknown-action', path, {
    message: `The stream ${quoted(stream.name)} has no contract ${quoted(action)}.${didYouMean(action, known)}`,
    fix: `Add that contract${known.length > 0 ? `, or use one of ${listed(known)}` : ''}.`,
  })
}

export function checkPhase(stream: StreamView, phase: string | undefined, path: Path): void {
  if (phase === undefined || stream.phases.has(phase) || !stream.analysis.intact(stream.path, 'contracts')) return
  const known = [...stream.phases]
  stream.report.add('unknown-phase', path, {
    message: `The stream ${quoted(stream.name)} has no phase ${quoted(phase)}.${didYouMean(phase, known)}`,
    fix:
      known.length > 0 ? `Add it to \`phases\`, or use one of ${listed(known)}.` : 'List the `phases` of the stream.',
  })
}

/** The actions and phases that a stream's keys name. Those in CEL are checked with their expressions. */
export function checkNames(stream: StreamView): void {
  for (const { document, path } of stream.all) {
    const { from, to, rollback } = document
    if (typeof from === 'string') checkPhase(stream, from, [...path, 'from'])
    else for (const [index, phase] of (from ?? []).entries()) checkPhase(stream, phase, [...path, 'from', index])
    checkPhase(stream, to, [...path, 'to'])
    if (rollback && 'action' in rollback) checkAction(stream, rollback.action, [...path, 'rollback', 'action'])
  }
  for (const [index, { actions = [] }] of (stream.document.budgets ?? []).entries()) {
    for (const [at, action] of actions.entries())
      checkAction(stream, action, [...stream.path, 'budgets', index, 'actions', at])
  }
  for (const [index, { action, after = [] }] of (stream.document.done ?? []).entries()) {
    checkAction(stream, action, [...stream.path, 'done', index, 'action'])
    for (const [at, earlier] of after.entries())
      checkAction(stream, earlier, [...stream.path, 'done', index, 'after', at])
  }
}
