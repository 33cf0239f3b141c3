import type { Metric, Statistic } from '../api/audit'
import type { Receipt } from '../api/receipts'
import { DAY, HOUR, isoTime } from '../base/duration'
import { tally } from '../receipts/tally'

const KEPT = 90 * DAY

/** By `METRIC NAME`. */
type Counts = Record<string, number>

/** Counts by the hour, added to as receipts are sealed, so that no decision pays for them. */
export class Statistics {
  constructor(
    private readonly sql: SqlStorage,
    private readonly stream: string,
  ) {}

  add(receipts: readonly Receipt[]): void {
    const since = receipts.reduce((earliest, { time }) => Math.min(earliest, Date.parse(time)), Date.now())
    for (const [hour, counts] of this.#hours(since, receipts)) {
      this.sql.exec('INSERT OR REPLACE INTO statistics VALUES (?, ?)', hour, JSON.stringify(counts))
    }
    this.sql.exec('DELETE FROM statistics WHERE hour < ?', Date.now() - KEPT)
  }

  read(since: number, unsealed: readonly Receipt[]): Statistic[] {
    return [...this.#hours(since, unsealed)].flatMap(([hour, counts]) =>
      Object.entries(counts).map(([key, value]) => {
        const [metric, name = ''] = key.split(' ')
        return { hour: isoTime(hour), stream: this.stream, metric: metric as Metric, name, value }
      }),
    )
  }

  #hours(since: number, receipts: readonly Receipt[]): Map<number, Counts> {
    const first = since - (since % HOUR)
    const rows = this.sql
      .exec<{ hour: number; counts: string }>('SELECT * FROM statistics WHERE hour >= ?', first)
      .toArray()
    const hours = new Map<number, Counts>(rows.map(({ hour, counts }) => [hour, JSON.parse(counts)]))
    for (const receipt of receipts) {
      const hour = Math.floor(Date.parse(receipt.time) / HOUR) * HOUR
      if (hour < first) continue
      const counts = hours.get(hour) ?? {}
      for (const [metric, name, value] of tally(receipt))
        counts[`${metric} ${name}`] = (counts[`${metric} ${name}`] ?? 0) + value
      hours.set(hour, counts)
    }
    return hours
  }
}
