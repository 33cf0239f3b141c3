import type { Path } from './report'
import { quoted } from './suggest'
import type { Analysis, StreamView } from './view'

/** Whoever proposes does not also approve, perform, verify or supervise. */
export function checkSeparation(stream: StreamView): void {
  const { report, document } = stream
  const fix = 'Give that duty to a role that proposes nothing in this stream.'
  const inherited = new Set(document.actors)

  function overlap(role: string, duty: string, path: Path): void {
    if (!stream.actors.has(role)) return
    const message = `The role ${quoted(role)} proposes in this stream, so its holders cannot be the ${duty} in a run they belong to.`
    report.add('role-overlap', path, { message, fix })
  }

  for (const contract of stream.all) {
    const { executor, verifier, approvers, actors } = contract.document
    const own = actors ? new Set(actors) : inherited
    const duties: [duty: string, role: string | undefined, path: Path][] = [
      [
        'executor',
        typeof executor === 'object' && 'role' in executor ? executor.role : undefined,
        [...contract.path, 'executor'],
      ],
      ['verifier', verifier?.role, [...contract.path, 'verifier']],
      ['approver', (approvers ?? document.approvers)?.role, [...(approvers ? contract : stream).path, 'approvers']],
    ]
    for (const [duty, role, path] of duties) {
      if (role === undefined) continue
      const message = `The role ${quoted(role)} both proposes an action and is its ${duty}.`
      if (own.has(role)) report.add('separation', [...path, 'role'], { message, fix })
      else overlap(role, duty, [...path, 'role'])
    }
  }
  for (const [index, role] of (document.supervisors ?? []).entries()) {
    overlap(role, 'supervisor', [...stream.path, 'supervisors', index])
  }
}

export function checkVerifiers({ streams, report }: Analysis): void {
  const served = new Map<string, string>()
  for (const stream of streams) {
    for (const { action, document, path } of stream.all) {
      if (!document.verifier) continue
      const { role } = document.verifier
      const other = served.get(role)
      served.set(role, other ?? `${quoted(action)} in ${quoted(stream.name)}`)
      if (!other) continue
      const message = `The role ${quoted(role)} already verifies ${other}, and a verifier serves one contract.`
      report.add('shared-verifier', [...path, 'verifier', 'role'], {
        message,
        fix: 'Declare a verifier role for each contract.',
      })
    }
  }
}
