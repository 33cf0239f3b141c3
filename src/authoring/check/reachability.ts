import { actionsBefore, cyclesAmong, type Gate, propagate } from './gates'
import type { Prerequisites } from './prerequisites'
import { quoted } from './suggest'
import { append, type ContractView, type StreamView } from './view'

export const described = (gate: Gate | undefined): string =>
  gate?.subject ? `the ${gate.subject.kind} ${quoted(gate.subject.name)}` : 'something'

/** Some run can reach every phase and every contract. */
export function checkReachability(stream: StreamView, graph: Prerequisites): void {
  const { report } = stream
  for (const [index, phase] of (stream.document.phases ?? []).entries()) {
    const gate = graph.gate('phase', phase)
    if (graph.open.has(gate)) continue
    const cause = gate.inputs.length > 0 ? 'no contract that leads to it can start' : 'no contract leads to it'
    report.add('unreachable-phase', [...stream.path, 'phases', index], {
      message: `No run can reach the phase ${quoted(phase)}: ${cause}.`,
      fix: `Give a contract that can start ${quoted(`to: ${phase}`)}, or remove the phase. A run starts in the first one.`,
    })
  }

  const explained = new Set<Gate>()
  for (const ring of cyclesAmong(graph.gates, graph.open)) {
    const named = ring.filter(({ subject }) => subject)
    const first = named.find(({ subject }) => subject?.kind === 'action')?.subject?.name
    if (first === undefined) continue
    for (const gate of named) explained.add(gate)
    report.add('prerequisite-cycle', [...stream.path, 'contracts', first], {
      message: `${quoted(first)} can never start, because what it waits for waits for it.`,
      fix: 'Remove one of these prerequisites, or add another way to meet it.',
      example: named.map((gate, index) => `${described(gate)} needs ${described(named[(index + 1) % named.length])}`),
    })
  }
  for (const { action, path } of stream.all) {
    const gate = graph.gate('action', action)
    if (graph.open.has(gate) || explained.has(gate)) continue
    report.add('unreachable-contract', path, {
      message: `${quoted(action)} can never start: it needs ${described(graph.obstacle(gate))}, which no run can reach.`,
      fix: 'Make that reachable, or take it out of `from` or the rule that demands it.',
    })
  }
}

/** Looks for runs that move through the phases without a contract that `done` requires. */
export function checkPhasePaths(stream: StreamView, graph: Prerequisites): void {
  const { report, analysis } = stream
  const phases = stream.document.phases ?? []
  const onward = new Map<string, string[]>()
  const backward = new Map<string, string[]>()
  for (const { document } of stream.all) {
    if (document.to === undefined) continue
    for (const from of [document.from ?? ANY_PHASE].flat()) {
      append(onward, from, document.to)
      append(backward, document.to, from)
    }
  }

  for (const required of stream.named((stream.document.done ?? []).flatMap(({ action }) => action ?? []))) {
    const { action, document } = required
    if ((!document.from && !document.to) || !graph.open.has(graph.gate('action', action))) continue
    if (!analysis.afford(graph.gates.length)) return
    const without = propagate(graph.gates, graph.gate('action', action))
    const later = closure(document.to ? [document.to] : [], onward)
    const earlier = closure([document.from ?? ANY_PHASE].flat(), backward)
    for (const [index, phase] of phases.entries()) {
      const gate = graph.gate('phase', phase)
      if (index === 0 || !without.has(gate)) continue
      const stranded = !earlier.has(phase) && !earlier.has(ANY_PHASE)
      const bypassed = stranded ? later.has(phase) : leadsTo(required, phase)
      if ((!stranded && !bypassed) || !analysis.afford(without.size)) continue
      const steps = actionsBefore(gate, without).map((name) => `Perform ${quoted(name)}.`)
      const example = [...steps, `The run is in ${quoted(phase)}, and ${quoted(action)} has not run.`]
      const path = [...stream.path, 'phases', index]
      const fix = `Require ${quoted(`count('${action}') > 0`)} on the way there, or narrow the \`from\` of the contracts on it.`
      if (bypassed) {
        const message = `A run can reach ${quoted(phase)} without ${quoted(action)}, which \`done\` requires.`
        report.add('phase-bypass', path, { message, fix, example })
      }
      if (stranded) {
        const message = `A run that enters ${quoted(phase)} before ${quoted(action)} can never complete: no way leads back.`
        report.add('dead-end-phase', path, { message, fix, example })
      }
    }
  }
}

/** Where a contract with no `from` starts. No phase can have this name. */
const ANY_PHASE = '*'

const leadsTo = ({ document: { from, to } }: ContractView, phase: string): boolean =>
  to === phase && ![from].flat().includes(phase)

function closure(start: readonly string[], edges: ReadonlyMap<string, readonly string[]>): Set<string> {
  const found = new Set(start)
  for (const phase of found) for (const next of edges.get(phase) ?? []) found.add(next)
  return found
}
