import { drive, type Load, median, percentile, type Sample, type Server } from './load'

export type Contestants = Record<'guard' | 'socket' | 'floor' | 'cerbos', Server>
type Name = keyof Contestants

export interface Figures {
  readonly median: number
  readonly p99: number
  readonly decisionsPerSecond: number
}

export interface Comparison {
  readonly figures: Record<Name, Figures>
  /** One server's figure over another's: the median of the rounds' ratios, so that a slow minute slows both. */
  ratio(name: Name, other: Name, figure: keyof Figures): number
}

const figuresOf = (samples: readonly Sample[]): Figures => {
  const latencies = samples.flatMap((sample) => sample.latencies)
  return {
    median: median(latencies),
    p99: percentile(latencies, 0.99),
    decisionsPerSecond: median(samples.map((sample) => sample.decisionsPerSecond)),
  }
}

/** Gives the servers turns under one load, in an order that rotates. The first round is not counted. */
export async function compare(servers: Contestants, load: Load, rounds: number): Promise<Comparison> {
  const names = Object.keys(servers) as Name[]
  const samples: Record<Name, Sample[]> = { guard: [], socket: [], floor: [], cerbos: [] }
  for (let round = 0; round <= rounds; round++) {
    const first = round % names.length
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      const sample = await drive(servers[name], load)
      if (round > 0) samples[name].push(sample)
    }
  }
  const inRound = (name: Name, round: number): Figures => figuresOf(samples[name].slice(round, round + 1))
  return {
    figures: Object.fromEntries(names.map((name) => [name, figuresOf(samples[name])])) as Comparison['figures'],
    ratio: (name, other, figure) =>
      median(samples[name].map((_, round) => inRound(name, round)[figure] / inRound(other, round)[figure])),
  }
}
