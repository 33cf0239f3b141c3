import { DAY, isoTime } from '../../base/duration'
import { Table } from '../ui/parts'
import { grouped } from '../ui/words'
import type { Bucket, Period } from './figures'

/** From the bottom of a bar up. */
const SERIES = [
  { verdict: 'allow', label: 'Allowed', tone: 'info' },
  { verdict: 'ask', label: 'Asked', tone: 'warn' },
  { verdict: 'deny', label: 'Denied', tone: 'bad' },
] as const

const sizeOf = ({ allow, ask, deny }: Bucket): number => allow + ask + deny

/** A round number that the tallest bar fits under, and whose half is whole. */
function ceiling(tallest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(tallest, 1)))
  return ([2, 4, 6, 8].find((times) => times * unit >= tallest) ?? 10) * unit
}

function labelOf(start: number, { size }: Period): string {
  const day = new Date(start).toLocaleDateString('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' })
  return size < DAY ? `${day} ${isoTime(start).slice(11, 16)}` : day
}

export const Legend = () => (
  <ul class="row legend small muted">
    {SERIES.map(({ label, tone }) => (
      <li class={tone}>{label}</li>
    ))}
  </ul>
)

export function Chart({ buckets, period }: { buckets: readonly Bucket[]; period: Period }) {
  const top = ceiling(Math.max(...buckets.map(sizeOf)))
  const ticks = [buckets[0], buckets[buckets.length / 2], buckets.at(-1)]
  return (
    <>
      <div class="chart">
        <div class="scale" aria-hidden="true">
          {[top, top / 2, 0].map((value) => (
            <span>{grouped(value)}</span>
          ))}
        </div>
        <svg
          viewBox={`0 0 ${buckets.length} ${top}`}
          preserveAspectRatio="none"
          role="img"
          aria-label="Verdicts over time. The figures follow as a table."
        >
          {[0, top / 2, top].map((y) => (
            <line x2={buckets.length} y1={y} y2={y} />
          ))}
          {buckets.map((bucket, index) => (
            <Column bucket={bucket} x={index} top={top} label={labelOf(bucket.start, period)} />
          ))}
        </svg>
        <div class="ticks" aria-hidden="true">
          {ticks.map((bucket) => bucket && <span>{labelOf(bucket.start, period)}</span>)}
        </div>
      </div>
      <details>
        <summary class="small">As a table, in UTC</summary>
        <Table
          rows={buckets.filter(sizeOf)}
          columns={{
            From: ({ start }) => labelOf(start, period),
            ...Object.fromEntries(
              SERIES.map(({ label, verdict }) => [label, (bucket: Bucket) => grouped(bucket[verdict])]),
            ),
          }}
        />
      </details>
    </>
  )
}

function Column({ bucket, x, top, label }: { bucket: Bucket; x: number; top: number; label: string }) {
  const counts = SERIES.map(({ verdict, label }) => `${grouped(bucket[verdict])} ${label.toLowerCase()}`)
  let y = top
  return (
    <g>
      <title>{`${label}: ${counts.join(', ')}`}</title>
      {SERIES.filter(({ verdict }) => bucket[verdict] > 0).map(({ verdict, tone }) => {
        y -= bucket[verdict]
        return <rect class={tone} x={x + 0.15} y={y} width="0.7" height={bucket[verdict]} />
      })}
    </g>
  )
}
