import type { Before } from '../../policy/contract'
import type { BudgetDocument, ContractDocument, PolicyDocument, StreamDocument } from '../../policy/format'
import { type Parsed, parseCel } from './reads'
import { EnoughErrors, type Path, type Report } from './report'

/** Steps of reasoning for one policy. Only searches that could grow faster than the policy draw on it. */
const EFFORT = 1_000_000
/** Parsed expressions stay in memory for the whole check. */
const MAX_CEL_NODES = 120_000

/** One check of one policy: what every pass shares. */
export class Analysis {
  readonly streams: readonly StreamView[]
  readonly #parsed = new Map<string, Parsed | string>()
  #effort = EFFORT
  #nodes = 0

  constructor(
    readonly document: PolicyDocument,
    readonly report: Report,
    readonly invalidPaths: readonly Path[],
  ) {
    this.streams = Object.entries(document.streams).map(([name, stream]) => new StreamView(this, name, stream))
  }

  parse(source: string): Parsed | string {
    const known = this.#parsed.get(source)
    if (known !== undefined) return known
    const parsed = parseCel(source)
    this.#parsed.set(source, parsed)
    this.#nodes += typeof parsed === 'string' ? source.length / 2 : parsed.nodes
    if (this.#nodes <= MAX_CEL_NODES) return parsed
    const message = `The policy's distinct expressions have over ${MAX_CEL_NODES} operators and operands.`
    this.report.add('too-large', [], { message, fix: "Move rules that contracts share into their stream's `require`." })
    throw new EnoughErrors()
  }

  /** Nothing if the source does not compile, which is reported once, elsewhere. */
  cel(source: string): Parsed | undefined {
    const parsed = this.parse(source)
    return typeof parsed === 'string' ? undefined : parsed
  }

  /** The strings that expressions compare with or pass, such as the role in `'lead' in principal.roles`. */
  literals(): Set<string> {
    const parsed = [...this.#parsed.values()].filter((each) => typeof each !== 'string')
    return new Set(parsed.flatMap(({ texts }) => texts))
  }

  /** Spends effort, and gives false once none is left. The caller then skips its search, and the report says so. */
  readonly afford = (steps: number): boolean => {
    this.#effort -= steps
    if (this.#effort >= 0) return true
    this.report.omit('The policy is too intricate to search in full for contradictions and loopholes.')
    return false
  }

  /** No format error lies at or under `path`, leaving aside the key `except`. Otherwise an absence proves nothing. */
  intact(path: Path, except?: string): boolean {
    return !this.invalidPaths.some(
      (invalid) =>
        path.every((key, index) => invalid[index] === key) && (except === undefined || invalid[path.length] !== except),
    )
  }
}

/** A `require` rule that compiles. */
export interface RuleView {
  readonly id: string
  readonly that: string
  readonly else: Before
  readonly path: Path
  readonly parsed: Parsed
}

/** The first key that can bring an action before a person, and whether any asks for a grant. */
export interface HumanPath {
  readonly path: Path
  readonly grants: boolean
}

/** A contract with what it inherits. */
export interface ContractView {
  readonly action: string
  readonly path: Path
  readonly document: ContractDocument
  readonly actors: readonly string[]
  /** Its results are evidence that the agent could not have written. */
  readonly hard: boolean
  readonly contained: boolean
  /** Its own; the stream's `rules` apply too. */
  readonly rules: readonly RuleView[]
  /** The budgets that name it. The stream's `generalBudgets` apply too. */
  readonly budgets: BudgetDocument[]
  /** The actions whose rollback it is. */
  readonly undoes: string[]
}

/** A stream, indexed so that no pass needs to search it. */
export class StreamView {
  readonly path: Path
  readonly report: Report
  readonly contracts = new Map<string, ContractView>()
  readonly all: readonly ContractView[]
  readonly learners = new Map<string, ContractView[]>()
  readonly phases: ReadonlySet<string>
  /** Roles that may propose some action. */
  readonly actors: ReadonlySet<string>
  readonly openers: readonly string[]
  readonly rules: readonly RuleView[]
  readonly generalBudgets: readonly BudgetDocument[]
  readonly #budgetIndexes: ReadonlyMap<BudgetDocument, number>
  readonly #inheritedPaths: readonly HumanPath[]
  readonly #confirmsAll: boolean

  constructor(
    readonly analysis: Analysis,
    readonly name: string,
    readonly document: StreamDocument,
  ) {
    this.path = ['streams', name]
    this.report = analysis.report
    this.phases = new Set(document.phases)
    for (const [action, contract] of Object.entries(document.contracts)) {
      const { executor = 'self', verifier, effect, actors = document.actors ?? [], learn = {} } = contract
      const view: ContractView = {
        action,
        path: [...this.path, 'contracts', action],
        document: contract,
        actors,
        hard: executor !== 'self' || (verifier !== undefined && verifier.when !== 'before'),
        contained: document.containment === 'strict' && effect !== 'read',
        rules: this.#rulesIn(contract, [...this.path, 'contracts', action]),
        budgets: [],
        undoes: [],
      }
      this.contracts.set(action, view)
      for (const fact of Object.keys(learn)) append(this.learners, fact, view)
    }
    this.all = [...this.contracts.values()]
    for (const { action, document } of this.all) {
      if (document.rollback && 'action' in document.rollback)
        this.contracts.get(document.rollback.action)?.undoes.push(action)
    }
    for (const budget of document.budgets ?? []) {
      for (const action of new Set(budget.actions)) this.contracts.get(action)?.budgets.push(budget)
    }
    this.generalBudgets = (document.budgets ?? []).filter(({ actions }) => !actions)
    this.actors = new Set([document, ...Object.values(document.contracts)].flatMap(({ actors }) => actors ?? []))
    this.openers = document.openers ?? document.actors ?? [...this.actors]
    this.rules = this.#rulesIn(document, this.path)
    this.#confirmsAll = this.rules.some((rule) => rule.else === 'confirm')
    this.#budgetIndexes = new Map(document.budgets?.map((budget, index) => [budget, index]))
    const inherited = joined(this.#humanPaths(document, this.path, this.generalBudgets))
    this.#inheritedPaths = inherited ? [inherited] : []
  }

  /** The stream's rules, then the contract's. None once the effort is spent. */
  rulesOf(contract: ContractView): RuleView[] {
    if (!this.analysis.afford(this.rules.length + contract.rules.length)) return []
    const rules = [...this.rules, ...contract.rules]
    return this.analysis.afford(rules.reduce((sum, { that }) => sum + that.length / 8, 0)) ? rules : []
  }

  budgetsOf({ budgets }: ContractView): BudgetDocument[] | undefined {
    return this.analysis.afford(this.generalBudgets.length + budgets.length)
      ? [...this.generalBudgets, ...budgets]
      : undefined
  }

  humanPathOf({ document, path, budgets, contained }: ContractView): HumanPath | undefined {
    return joined([
      ...(document.ask ? [{ path: [...path, 'ask'], grants: false }] : []),
      ...this.#humanPaths(document, path, budgets),
      ...this.#inheritedPaths,
      ...(this.flowElse(document) === 'ask' ? [{ path: [...this.path, 'flow'], grants: false }] : []),
      ...(contained ? [{ path: [...this.path, 'containment'], grants: false }] : []),
    ])
  }

  /** What follows when a contract fails `origin` or `audience`. Nothing if it is a read that they pass over. */
  flowElse({ effect, origins, sends_to }: ContractDocument): Before | undefined {
    const { flow } = this.document
    return flow && (effect !== 'read' || origins || sends_to) ? (flow.else ?? 'ask') : undefined
  }

  /** Whether the user can be asked to confirm it. */
  confirms({ document, rules }: ContractView): boolean {
    return this.#confirmsAll || this.flowElse(document) === 'confirm' || rules.some((rule) => rule.else === 'confirm')
  }

  #humanPaths({ require = [] }: Ruled, path: Path, budgets: readonly BudgetDocument[]): HumanPath[] {
    return [
      ...require.map((rule, index) => ({ to: rule.else, at: [...path, 'require', index] })),
      ...budgets.map((budget) => ({
        to: budget.else,
        at: [...this.path, 'budgets', this.#budgetIndexes.get(budget) ?? 0],
      })),
    ].flatMap(({ to = 'deny', at }) =>
      to === 'ask' || to === 'grant' ? { path: [...at, 'else'], grants: to === 'grant' } : [],
    )
  }

  #rulesIn({ require = [] }: Ruled, path: Path): RuleView[] {
    return require.flatMap((rule, index) => {
      const parsed = this.analysis.cel(rule.that)
      return parsed ? { ...rule, else: rule.else ?? 'deny', path: [...path, 'require', index], parsed } : []
    })
  }

  /** Whether the contract, and all it inherits, is as its author meant it. */
  intact({ path }: ContractView): boolean {
    return this.analysis.intact(path) && this.analysis.intact(this.path, 'contracts')
  }

  /** No `learn` was lost to a format error. */
  get knowsAllFacts(): boolean {
    return !this.analysis.invalidPaths.some(([, name, , , key]) => name === this.name && key === 'learn')
  }

  named(actions: readonly string[]): ContractView[] {
    return [...new Set(actions)].flatMap((action) => this.contracts.get(action) ?? [])
  }
}

type Ruled = Pick<ContractDocument, 'require'>

const joined = (paths: readonly HumanPath[]): HumanPath | undefined =>
  paths[0] && { path: paths[0].path, grants: paths.some(({ grants }) => grants) }

export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key)
  if (group) group.push(item)
  else groups.set(key, [item])
}
