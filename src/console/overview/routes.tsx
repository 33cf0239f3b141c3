import { Hono } from 'hono'
import type { Statistic, StatusView } from '../../api/audit'
import { isoTime } from '../../base/duration'
import { getStatus, listStatistics } from '../../service/operations/audit'
import { type ConsoleEnv, call, given } from '../context'
import { pathTo } from '../paths'
import { page } from '../respond'
import { StreamSelect } from '../runs/list'
import { Select, Submit } from '../ui/form'
import { Card, Empty, Heading } from '../ui/parts'
import { counted, grouped, percent } from '../ui/words'
import { Chart, Legend } from './chart'
import { denialJumps, PERIODS, startOf, total, verdictsOverTime } from './figures'
import { Asks, averageWait, Budgets, Denials, Jumps, Observed, Waits } from './panels'

function Totals({ rows, logs }: { rows: readonly Statistic[]; logs: StatusView['logs'] }) {
  const proposals = total(rows, 'verdict')
  const [asked, denied] = [total(rows, 'verdict', 'ask'), total(rows, 'verdict', 'deny')]
  const now = (count: 'open' | 'paused' | 'pending'): number => logs.reduce((sum, log) => sum + log[count], 0)
  const tiles = [
    ['Proposals', grouped(proposals), `${counted(now('open'), 'run')} open, ${grouped(now('paused'))} paused`],
    ['Asked', percent(asked, proposals), counted(asked, 'proposal')],
    ['Denied', percent(denied, proposals), counted(denied, 'proposal')],
    ['Average wait', averageWait(rows) ?? '–', `${grouped(now('pending'))} waiting now`],
  ]
  return (
    <dl class="tiles">
      {tiles.map(([label, value, note]) => (
        <div class="card">
          <dt class="muted">{label}</dt>
          <dd class="figure">{value}</dd>
          <dd class="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  )
}

const PERIOD_OPTIONS = Object.entries(PERIODS).map(([name, { label }]) => [name, label] as const)

export const overview = new Hono<ConsoleEnv>().get('/', async (c) => {
  const filter = c.req.query()
  const stream = given(filter.stream)
  const period = Object.entries(PERIODS).find(([name]) => name === filter.period)?.[1] ?? PERIODS['24h']
  const now = Date.now()
  const since = startOf(period, now)
  const status = await call(c, getStatus)
  const { items: rows } = await call(c, listStatistics, { query: { since: isoTime(since), stream } })
  const logs = status.logs.filter((log) => log.stream === (stream ?? log.stream))

  const filters = (
    <form class="filters" action={pathTo('overview')}>
      <StreamSelect values={filter} />
      <Select label="Period" name="period" values={filter} options={PERIOD_OPTIONS} />
      <Submit>Show</Submit>
    </form>
  )
  return page(
    c,
    'Overview',
    <>
      <Heading title="Overview" actions={filters}>
        What agents tried, and what it asked of people.
      </Heading>
      <div class="stack">
        <Totals rows={rows} logs={logs} />
        <Observed rows={rows} logs={logs} />
        <Card title="Verdicts" aside={<Legend />}>
          {total(rows, 'verdict') > 0 ? (
            <Chart buckets={verdictsOverTime(rows, period, now)} period={period} />
          ) : (
            <Empty title="No proposals in this period">The chart fills as agents act.</Empty>
          )}
        </Card>
        <div class="columns even">
          <div class="stack">
            <Asks rows={rows} />
            <Waits rows={rows} />
            <Budgets logs={logs} />
          </div>
          <div class="stack">
            <Denials rows={rows} />
            <Jumps jumps={denialJumps(rows, since, now)} suspended={status.suspended} />
          </div>
        </div>
      </div>
    </>,
  )
})
