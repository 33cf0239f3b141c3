import { nodesOf } from '../cel/syntax'
import type { BudgetDocument, ContractDocument, PolicyDocument, StreamDocument } from '../format'
import { type Parsed, parseCel, textOf } from './reads'
import type { Path, Report } from './report'

/** Steps of reasoning for one policy. Only searches that could grow faster than the policy draw on it. */
const EFFORT = 1_000_000

/** One check of one policy: what every pass shares. */
export class Analysis {
  readonly streams: readonly StreamView[]
  readonly #parsed = new Map<string, Parsed | string>()
  #effort = EFFORT

  constructor(
    readonly document: PolicyDocument,
    readonly report: Report,
    readonly damage: readonly Path[],
  ) {
    this.streams = Object.entries(document.streams).map(([name, stream]) => new StreamView(this, name, stream))
  }

  parse(source: string): Parsed | string {
    const parsed = this.#parsed.get(source) ?? parseCel(source)
    this.#parsed.set(source, parsed)
    return parsed
  }

  /** Nothing if the source does not compile, which is reported once, elsewhere. */
  cel(source: string): Parsed | undefined {
    const parsed = this.parse(source)
    return typeof parsed === 'string' ? undefined : parsed
  }

  /** The strings that expressions compare with or pass, such as the role in `'lead' in principal.roles`. */
  literals(): Set<string | undefined> {
    const parsed = [...this.#parsed.values()].filter((each) => typeof each !== 'string')
    return new Set(parsed.flatMap(({ root }) => nodesOf(root).map(textOf)))
  }

  /** False once the effort is spent. The caller then stays silent, and the report says so. */
  afford(steps: number): boolean {
    this.#effort -= steps
    if (this.#effort < 0)
      this.report.omit('The policy is too intricate to search in full for contradictions and loopholes.')
    return this.#effort >= 0
  }

  /** No format error lies at or under `path`, leaving aside the key `except`. Otherwise an absence proves nothing. */
  intact(path: Path, except?: string): boolean {
    return !this.damage.some(
      (damaged) =>
        path.every((key, index) => damaged[index] === key) && (except === undefined || damaged[path.length] !== except),
    )
  }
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
  readonly generalBudgets: readonly BudgetDocument[]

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
  }

  /** Whether the contract, and all it inherits, is as its author meant it. */
  intact({ path }: ContractView): boolean {
    return this.analysis.intact(path) && this.analysis.intact(this.path, 'contracts')
  }

  /** No `learn` was lost to a format error. */
  get knowsAllFacts(): boolean {
    return !this.analysis.damage.some(([, name, , , key]) => name === this.name && key === 'learn')
  }

  named(actions: readonly string[]): ContractView[] {
    return [...new Set(actions)].flatMap((action) => this.contracts.get(action) ?? [])
  }
}

export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key)
  if (group) group.push(item)
  else groups.set(key, [item])
}
