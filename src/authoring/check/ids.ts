import { BUILT_IN_RULES } from '../../policy/format'
import type { Path, Report } from './report'
import { quoted } from './suggest'
import type { Analysis, StreamView } from './view'

type Identified = readonly { readonly id: string }[] | undefined

/** Approvals refer to rules, and the ledger to budgets, by id. So ids that apply to one action must differ. */
export function checkIds(stream: StreamView): void {
  const { document, path, report } = stream

  /** Checks one list against itself and against the ids that it meets, and gives its own. */
  function check(
    entries: Identified,
    at: Path,
    meets: (id: string) => boolean = () => false,
    asks = false,
  ): Set<string> {
    const ids = new Set<string>()
    for (const [index, entry] of (entries ?? []).entries()) {
      const { id } = entry
      const where = [...at, index, 'id']
      const fix = 'Give it an id of its own.'
      // An id that a format error took away is empty.
      if (id === '') continue
      if (ids.has(id) || meets(id)) {
        report.add('duplicate-id', where, { message: `The id ${quoted(id)} is used twice where both apply.`, fix })
      } else if (id === 'ask' && asks && 'else' in entry && entry.else === 'ask') {
        const message = "`ask` is also the id of the guard's own question here, so one approval would answer both."
        report.add('duplicate-id', where, { message, fix })
      } else if ((BUILT_IN_RULES as readonly string[]).includes(id)) {
        report.add('reserved-id', where, { message: `The guard gives ${quoted(id)} as a reason of its own.`, fix })
      }
      ids.add(id)
    }
    return ids
  }

  checkFirstNames(
    report,
    stream.all.filter(({ document }) => document.once).map(({ action, document, path }) => [action, document, path]),
  )
  checkFirstNames(
    report,
    (document.budgets ?? []).map((budget, index) => [budget.id, budget, [...path, 'budgets', index]]),
  )
  const alwaysAsks = stream.all.some((contract) => contract.contained || contract.document.ask)
  const require = check(document.require, [...path, 'require'], undefined, alwaysAsks)
  const ensure = check(document.ensure, [...path, 'ensure'])
  check(document.budgets, [...path, 'budgets'], (id) => require.has(id), alwaysAsks)
  check(document.done, [...path, 'done'])
  check(document.monitors, [...path, 'monitors'])
  const general = new Set(stream.generalBudgets.map(({ id }) => id))
  for (const contract of stream.all) {
    const own = new Set(contract.budgets.map(({ id }) => id))
    const meets = (id: string): boolean => require.has(id) || general.has(id) || own.has(id)
    check(contract.document.require, [...contract.path, 'require'], meets, contract.contained || contract.document.ask)
    check(contract.document.ensure, [...contract.path, 'ensure'], (id) => ensure.has(id))
  }
}

type Renamable = readonly [name: string, document: { readonly renamed_from?: string | undefined }, path: Path]

/** Two things with one first name would share one record. */
function checkFirstNames(report: Report, things: readonly Renamable[]): void {
  const taken = new Set(things.map(([name]) => name))
  for (const [name, { renamed_from: first = name }, path] of things) {
    if (first === name) continue
    if (taken.has(first)) {
      report.add('duplicate-id', [...path, 'renamed_from'], {
        message: `${quoted(first)} is still the name, or the first name, of another, so the two would share a record.`,
        fix: 'Remove the one that this replaces, or give it a name that has not been used.',
      })
    }
    taken.add(first)
  }
}

export const checkStreamNames = ({ streams, report }: Analysis): void =>
  checkFirstNames(
    report,
    streams.map(({ name, document, path }) => [name, document, path]),
  )
