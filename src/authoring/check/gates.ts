/** Something that becomes possible once all, or any, of its inputs are. */
export class Gate {
  readonly inputs: Gate[] = []
  readonly outputs: Gate[] = []

  constructor(
    readonly needs: 'all' | 'any',
    readonly subject?: { readonly kind: 'action' | 'fact' | 'phase'; readonly name: string },
  ) {}

  connect(inputs: readonly Gate[]): this {
    for (const input of inputs) {
      this.inputs.push(input)
      input.outputs.push(this)
    }
    return this
  }
}

/** The gates that open, in order, each with the inputs that opened it. Linear in the size of the graph. */
export function propagate(gates: readonly Gate[], barred?: Gate): Map<Gate, readonly Gate[]> {
  const open = new Map<Gate, readonly Gate[]>()
  const met = new Map<Gate, number>()
  for (const gate of gates) if (gate.needs === 'all' && gate.inputs.length === 0 && gate !== barred) open.set(gate, [])
  for (const gate of open.keys()) {
    for (const next of gate.outputs) {
      if (open.has(next) || next === barred) continue
      met.set(next, (met.get(next) ?? 0) + 1)
      if (next.needs === 'any') open.set(next, [gate])
      else if (met.get(next) === next.inputs.length) open.set(next, next.inputs)
    }
  }
  return open
}

/** The actions that lead to an open gate, in an order that works. */
export function actionsBefore(goal: Gate, open: ReadonlyMap<Gate, readonly Gate[]>): string[] {
  const used = new Set([goal])
  for (const gate of used) for (const cause of open.get(gate) ?? []) used.add(cause)
  return [...open.keys()].flatMap((gate) =>
    used.has(gate) && gate.subject?.kind === 'action' ? gate.subject.name : [],
  )
}

/** Rings of closed gates, each waiting for the next. No gate is in two of them. */
export function cyclesAmong(gates: readonly Gate[], open: ReadonlyMap<Gate, unknown>): Gate[][] {
  const seen = new Set<Gate>()
  return gates.flatMap((start) => {
    const trail: Gate[] = []
    let gate = open.has(start) ? undefined : start
    while (gate && !seen.has(gate)) {
      seen.add(gate)
      trail.push(gate)
      gate = gate.inputs.find((input) => !open.has(input))
    }
    return gate && trail.includes(gate) ? [trail.slice(trail.indexOf(gate))] : []
  })
}
