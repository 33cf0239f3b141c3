import type { Node } from '../../policy/cel/syntax'
import { contains } from './domain'
import { testOf } from './formula'
import { Gate, propagate } from './gates'
import { callOf, literalOf, presenceOf, type Read, readOf } from './reads'
import type { RuleView, StreamView } from './view'

/** What must have happened in a run before each action, fact and phase. It never demands more than the rules do. */
export class Prerequisites {
  readonly gates: Gate[] = []
  readonly #named = new Map<string, Gate>()
  readonly #requirements: readonly Gate[]
  /** What some run can reach. */
  readonly open: ReadonlyMap<Gate, readonly Gate[]>

  constructor(stream: StreamView) {
    const names = { action: stream.contracts.keys(), fact: stream.learners.keys(), phase: stream.phases }
    for (const kind of ['action', 'fact', 'phase'] as const) {
      for (const name of names[kind]) this.#named.set(`${kind} ${name}`, this.#add(new Gate('any', { kind, name })))
    }
    const [first] = stream.phases
    if (first) this.gate('phase', first).connect([this.#all([])])
    const inherited = this.#rules(stream.rules)
    for (const { action, document, rules, undoes } of stream.all) {
      const gate = this.gate('action', action)
      const phases = [document.from ?? []].flat().map((phase) => this.gate('phase', phase))
      const proposed = this.#all([inherited, this.#rules(rules), ...(phases.length > 0 ? [this.#any(phases)] : [])])
      gate.connect([proposed, ...undoes.map((undone) => this.gate('action', undone))])
      if (document.to && stream.phases.has(document.to)) this.gate('phase', document.to).connect([gate])
      for (const fact of Object.keys(document.learn ?? {})) this.gate('fact', fact).connect([gate])
    }
    this.#requirements = (stream.document.done ?? []).map(({ action, that = 'true' }) => {
      const root = stream.analysis.cel(that)?.root
      return this.#all([...(action ? [this.gate('action', action)] : []), ...(root ? [this.#outcome(root, true)] : [])])
    })
    this.open = propagate(this.gates)
  }

  /** An unknown name is reported elsewhere, and holds nothing up here. */
  gate(kind: 'action' | 'fact' | 'phase', name: string): Gate {
    return this.#named.get(`${kind} ${name}`) ?? this.#all([])
  }

  /** The nearest action, fact or phase that keeps an entry of `done` from ever holding. */
  obstacleToRequirement(index: number): Gate | undefined {
    const gate = this.#requirements[index]
    return gate && this.obstacle(gate)
  }

  obstacle(gate: Gate): Gate | undefined {
    if (this.open.has(gate)) return undefined
    const closed = gate.inputs.find((input) => !this.open.has(input))
    return !closed || closed.subject ? closed : this.obstacle(closed)
  }

  #add(gate: Gate): Gate {
    this.gates.push(gate)
    return gate
  }

  #all(inputs: readonly Gate[]): Gate {
    return this.#add(new Gate('all').connect(inputs))
  }

  #any(inputs: readonly Gate[]): Gate {
    return this.#add(new Gate('any').connect(inputs))
  }

  #rules(rules: readonly RuleView[]): Gate {
    return this.#all(rules.filter((rule) => rule.else === 'deny').map(({ parsed }) => this.#outcome(parsed.root, true)))
  }

  #outcome(node: Node, value: boolean): Gate {
    const { name, args = [] } = callOf(node) ?? {}
    if (name === '!_' && args[0]) return this.#outcome(args[0], !value)
    if (name === '_&&_' || name === '_||_') {
      const parts = args.map((arg) => this.#outcome(arg, value))
      return (name === '_&&_') === value ? this.#all(parts) : this.#any(parts)
    }
    return this.#all([...this.#evaluated(node), ...this.#compared(node, value), ...(value ? this.#found(node) : [])])
  }

  /** `last(action)` and a fact's members are errors until there is something to read. */
  #evaluated(node: Node): Gate[] {
    const read = readOf(node)
    if (read) return read.root === 'last()' || read.fields.length > 1 ? this.#source(read) : []
    const { name, args = [] } = callOf(node) ?? {}
    return name === '_&&_' || name === '_||_' || name === '_?_:_' ? [] : args.flatMap((arg) => this.#evaluated(arg))
  }

  /** Nothing is found in a fact that is still empty. */
  #found(node: Node): Gate[] {
    const { case: kind, value } = node.exprKind
    const call = callOf(node)
    if (call?.name === '@in') return this.#source(readOf(call.args[1]))
    if (kind === 'comprehensionExpr' && literalOf(value.accuInit) === false)
      return this.#source(readOf(value.iterRange))
    const tested = presenceOf(node)
    return tested && tested.fields.length > 1 ? this.#source(tested) : []
  }

  #compared(node: Node, value: boolean): Gate[] {
    const test = testOf(node)
    if (!test) return []
    const domain = value ? test.yes : test.no
    if (test.term === 'phase' && domain.only?.size) {
      return [this.#any([...domain.only].map((phase) => this.gate('phase', String(phase))))]
    }
    const [, action, fact] = /^(?:count\('(.+)'\)|size\(facts\.(\w+)\))$/.exec(test.term) ?? []
    if (contains(domain, 0)) return []
    return action ? [this.gate('action', action)] : fact ? [this.gate('fact', fact)] : []
  }

  #source(read: Read | undefined): Gate[] {
    if (read?.action !== undefined) return [this.gate('action', read.action)]
    return read?.root === 'facts' && read.fields[0] ? [this.gate('fact', read.fields[0])] : []
  }
}
