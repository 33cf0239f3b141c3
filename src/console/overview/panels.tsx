import type { Statistic, StatusView } from '../../api/audit'
import { exceeds } from '../../base/decimal'
import { Suspend } from '../access/principal'
import { pathTo, withQuery } from '../paths'
import { Budget } from '../ui/budget'
import { Badge, Bar, Card, Status, Table } from '../ui/parts'
import { counted, grouped, percent, span } from '../ui/words'
import { askingRules, type Jump, type RuleCount, ranked, total } from './figures'

const RULES_SHOWN = 8

type Rows = { rows: readonly Statistic[] }

const RuleName = ({ of: { rule, stream } }: { of: RuleCount }) => (
  <span>
    <code>{rule}</code> <span class="muted small">{stream}</span>
  </span>
)

const Rest = ({ of }: { of: number }) =>
  of > RULES_SHOWN ? <p class="muted small">And {counted(of - RULES_SHOWN, 'quieter rule')}.</p> : null

export function Asks({ rows }: Rows) {
  const rules = askingRules(rows)
  return (
    <Card title="Rules that ask most">
      {rules.length === 0 && <p class="muted">No rule has asked for approval.</p>}
      {rules.slice(0, RULES_SHOWN).map(({ approved, noisy, ...rule }) => (
        <div class="measure">
          <div class="row spread">
            <RuleName of={rule} />
            <span>
              <b>{grouped(rule.count)}</b> <span class="muted">· {percent(approved, rule.count)} approved</span>
            </span>
          </div>
          <Bar whole={rules[0]?.count ?? 0} shares={[{ value: rule.count, tone: 'warn' }]} />
          {noisy && (
            <p class="small muted">
              <Badge tone="warn">Noisy</Badge> People nearly always say yes. Consider narrowing it.
            </p>
          )}
        </div>
      ))}
      <Rest of={rules.length} />
    </Card>
  )
}

export function Denials({ rows }: Rows) {
  const rules = ranked(rows, 'denied_by_rule')
  return (
    <Card title="Rules that deny most">
      {rules.length === 0 && <p class="muted">Nothing was denied.</p>}
      {rules.slice(0, RULES_SHOWN).map((rule) => (
        <div class="measure">
          <div class="row spread">
            <RuleName of={rule} />
            <b>{grouped(rule.count)}</b>
          </div>
          <Bar whole={rules[0]?.count ?? 0} shares={[{ value: rule.count, tone: 'bad' }]} />
        </div>
      ))}
      <Rest of={rules.length} />
    </Card>
  )
}

/** Each shard keeps its own accounts, so a budget is shown at its fullest. */
export function Budgets({ logs }: Pick<StatusView, 'logs'>) {
  const fullest = new Map<string, StatusView['logs'][number]['budgets'][number]>()
  for (const { stream, budgets } of logs) {
    for (const budget of budgets) {
      const id = `${stream} › ${budget.id}`
      if (!exceeds(fullest.get(id)?.used ?? '0', budget.used)) fullest.set(id, { ...budget, id })
    }
  }
  return (
    <Card title="Budgets now">
      {[...fullest.values()].map((budget) => (
        <Budget {...budget} />
      ))}
      <p class="muted small">
        {fullest.size > 0 ? 'One that is kept per key or principal is shown at its fullest.' : 'No budget spans runs.'}
      </p>
    </Card>
  )
}

export const Jumps = ({ jumps, suspended }: { jumps: readonly Jump[]; suspended: readonly string[] }) => (
  <Card title="Agents whose denials have jumped">
    {jumps.length === 0 && <p class="muted">None in the last two hours.</p>}
    <ul class="list">
      {jumps.map(({ principal, recent, usual }) => (
        <li class="row spread">
          <div>
            <a href={withQuery(pathTo('runs'), { member: principal })}>{principal}</a>
            <p class="muted small">
              <b>{counted(recent, 'denial')}</b> in two hours, against a usual {grouped(Math.round(usual))}
            </p>
          </div>
          {suspended.includes(principal) ? <Status of="suspended" /> : <Suspend id={principal} />}
        </li>
      ))}
    </ul>
  </Card>
)

const ANSWERS = { approve: 'Approved', edit: 'Edited', reject: 'Rejected', halt: 'Halted' }

export function averageWait(rows: readonly Statistic[], decision?: string): string | undefined {
  const answers = total(rows, 'answer', decision)
  return answers > 0 ? span(total(rows, 'waited_ms', decision) / answers) : undefined
}

export function Waits({ rows }: Rows) {
  const answers = Object.entries(ANSWERS).filter(([decision]) => total(rows, 'answer', decision) > 0)
  return (
    <Card title="How long approvals wait">
      {answers.length === 0 ? (
        <p class="muted">No request has been answered.</p>
      ) : (
        <Table
          rows={answers}
          columns={{
            Answer: ([, label]) => label,
            Requests: ([decision]) => grouped(total(rows, 'answer', decision)),
            'Average wait': ([decision]) => averageWait(rows, decision),
          }}
        />
      )}
    </Card>
  )
}
