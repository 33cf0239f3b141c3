import type { Statistic, StatusView } from '../../api/audit'
import { exceeds } from '../../base/decimal'
import { Suspend } from '../access/principal'
import { pathTo, withQuery } from '../paths'
import { Budget } from '../ui/budget'
import { Badge, Bar, Callout, Card, Status, Table } from '../ui/parts'
import { useViewer } from '../ui/viewer'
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
      {rules.slice(0, RULES_SHOWN).map(({ ended, approved, noisy, ...rule }) => (
        <div class="measure">
          <div class="row spread">
            <RuleName of={rule} />
            <span>
              <b>{grouped(rule.count)}</b>{' '}
              <span class="muted">
                · {ended > 0 ? `${percent(approved, ended)} approved, of ${grouped(ended)} ended` : 'none has ended'}
              </span>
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

function Ranking({ title, rules, none }: { title: string; rules: readonly RuleCount[]; none: string }) {
  return (
    <Card title={title}>
      {rules.length === 0 && <p class="muted">{none}</p>}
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

export const Denials = ({ rows }: Rows) => (
  <Ranking title="Rules that deny most" rules={ranked(rows, 'denied_by_rule')} none="Nothing was denied." />
)

export function Observed({ rows, logs }: Rows & Pick<StatusView, 'logs'>) {
  const observing = [...new Set(logs.flatMap(({ stream, mode }) => (mode === 'observe' ? stream : [])))]
  const [denied, asked] = [total(rows, 'would', 'deny'), total(rows, 'would', 'ask')]
  if (observing.length === 0 && denied + asked === 0) return null
  return (
    <>
      <Callout
        tone="info"
        title={observing.length > 0 ? `No rule is enforced in ${observing.join(', ')}` : 'Some rules only warn'}
      >
        Enforcing would have denied {counted(denied, 'proposal')} and asked about {grouped(asked)}.
      </Callout>
      <Ranking title="Rules that would have stopped most" rules={ranked(rows, 'would_by_rule')} none="None so far." />
    </>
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
          {suspended.includes(principal) ? (
            <Status of="suspended" />
          ) : (
            useViewer().me.may.suspend && <Suspend id={principal} />
          )}
        </li>
      ))}
    </ul>
  </Card>
)

const ANSWERS = {
  approve: 'Approved',
  edit: 'Edited and approved',
  confirm: 'Confirmed by the user',
  reject: 'Rejected',
  halt: 'Rejected, halting the run',
  decline: 'Declined by the user',
  denied: 'Denied by a rule meanwhile',
}
const ENDINGS = { ...ANSWERS, expired: 'Expired', cancelled: 'Withdrawn' }

/** By default, of the requests that someone answered. */
export function averageWait(rows: readonly Statistic[], endings = Object.keys(ANSWERS)): string | undefined {
  const own = rows.filter(({ name }) => endings.includes(name))
  const answers = total(own, 'answer')
  return answers > 0 ? span(total(own, 'waited_ms') / answers) : undefined
}

export function Waits({ rows }: Rows) {
  const answers = Object.entries(ENDINGS).filter(([ending]) => total(rows, 'answer', ending) > 0)
  return (
    <Card title="How requests ended">
      {answers.length === 0 ? (
        <p class="muted">No request has ended.</p>
      ) : (
        <Table
          rows={answers}
          columns={{
            Ending: ([, label]) => label,
            Requests: ([ending]) => grouped(total(rows, 'answer', ending)),
            'Average wait': ([ending]) => averageWait(rows, [ending]),
          }}
        />
      )}
    </Card>
  )
}
