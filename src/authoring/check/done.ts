import type { RequirementDocument } from '../../policy/format'
import { type Formula, holds, restricted, satisfiable } from './formula'
import { cyclesAmong, Gate, propagate } from './gates'
import type { Prerequisites } from './prerequisites'
import { described } from './reachability'
import { schemaFormula } from './schema-formula'
import { quoted } from './suggest'
import type { StreamView } from './view'

/** Each entry of `done` says something, and some run can meet it. */
export function checkDone(stream: StreamView, graph: Prerequisites): void {
  const { report } = stream
  const done = stream.document.done ?? []
  const output = schemaFormula(stream.document.output, 'output')
  for (const [index, requirement] of done.entries()) {
    const { id, action, that, after } = requirement
    const path = [...stream.path, 'done', index]
    if (action === undefined && (that === undefined || after)) {
      const message = `${quoted(id)} has ${after ? '`after` but no `action` to come after it' : 'neither `action` nor `that`'}.`
      report.add('empty-requirement', path, { message, fix: 'Name the `action` whose result proves it.' })
    }
    // It may be meant to bar completion whenever it applies.
    if (requirement.when !== undefined) continue
    const obstacle = graph.obstacleToRequirement(index)
    if (obstacle) {
      const message = `${quoted(id)} can never hold: it needs ${described(obstacle)}, which no run can reach.`
      report.add('impossible-done', path, { message, fix: 'Make that reachable, or require something else.' })
    } else if (satisfiable(demands(stream, requirement, output), stream.analysis.afford) === false) {
      const others = action ? `the rules and schemas of ${quoted(action)}` : 'the output schema'
      const message = `${quoted(id)} can never hold: nothing meets both it and ${others}.`
      report.add('impossible-done', path, {
        message,
        fix: 'Correct the condition, or the rule or schema that excludes it.',
      })
    }
  }
  checkOrder(stream, done)
}

/** A step's args and result cannot change before the run completes. Whatever else its rules read can. */
const isSettled = (term: string): boolean => /^(?:args|result)\b/.test(term)

function demands(stream: StreamView, { action, that = 'true' }: RequirementDocument, output: Formula): Formula {
  const formulaOf = (source: string): Formula[] => {
    const root = stream.analysis.cel(source)?.root
    return root ? [holds(root)] : []
  }
  // An output may be left out, so its schema binds only what the condition reads.
  const all = [
    ...formulaOf(that),
    ...(stream.analysis.cel(that)?.reads.some(({ root }) => root === 'output') ? [output] : []),
  ]
  const contract = stream.contracts.get(action ?? '')
  if (
    !contract ||
    !stream.analysis.afford(50 + (stream.document.ensure?.length ?? 0) + (contract.document.ensure?.length ?? 0))
  )
    return { all }
  const { args, result, ensure = [] } = contract.document
  const before = contract.undoes.length > 0 ? [] : stream.rulesOf(contract).filter((rule) => rule.else === 'deny')
  const rules = [...before, ...(stream.document.ensure ?? []), ...ensure].flatMap((rule) => formulaOf(rule.that))
  return {
    all: [...all, schemaFormula(args, 'args'), schemaFormula(result, 'result'), restricted({ all: rules }, isSettled)],
  }
}

/** Two required actions cannot each come after the other. */
function checkOrder(stream: StreamView, done: readonly RequirementDocument[]): void {
  const gates = new Map<string, Gate>()
  for (const { action: name } of done) if (name) gates.set(name, new Gate('all', { kind: 'action', name }))
  for (const { action = '', after = [] } of done)
    gates.get(action)?.connect(after.flatMap((name) => gates.get(name) ?? []))
  const all = [...gates.values()]
  for (const ring of cyclesAmong(all, propagate(all))) {
    const index = done.findIndex(({ action, after }) => after && action === ring[0]?.subject?.name)
    stream.report.add('impossible-done', [...stream.path, 'done', index, 'after'], {
      message: `\`done\` can never hold: ${described(ring[0])} would have to start after it has finished.`,
      fix: 'Remove one action from `after`.',
      example: ring.map((gate, at) => `${described(gate)} must come after ${described(ring[(at + 1) % ring.length])}`),
    })
  }
}
