import type { ContractDocument } from '../../policy/format'

// Phases are columns and actions are rows, so that however many there are, no two lines or labels cross.

const [CHARACTER, ROW, TOP, PILL, GAP, ARROW] = [7.3, 32, 44, 28, 20, 9]

interface Row {
  readonly action: string
  /** Indexes of phases. */
  readonly from: readonly number[]
  readonly to: number | undefined
}

const widthOf = (names: readonly string[]): number =>
  Math.ceil(CHARACTER * Math.max(...names.map(({ length }) => length)))

function Move({ row: { action, from, to }, y, xOf }: { row: Row; y: number; xOf: (phase: number) => number }) {
  const arrows =
    to === undefined ? [] : from.filter((phase) => phase !== to).map((phase) => arrow(xOf(phase), xOf(to), y))
  return (
    <g class={to === undefined ? 'stays' : 'moves'}>
      <text x="0" y={y}>
        {action}
      </text>
      {[...new Set(arrows)].map((path) => (
        <path d={path} />
      ))}
      {from.map((phase) => (
        <circle cx={xOf(phase)} cy={y} r="4.5" />
      ))}
    </g>
  )
}

function arrow(start: number, end: number, y: number): string {
  const back = start < end ? -ARROW : ARROW
  return `M${start} ${y}H${end}m${back} ${-ARROW / 2}L${end} ${y}l${back} ${ARROW / 2}`
}

interface Props {
  readonly stream: string
  readonly phases: readonly string[]
  readonly contracts: Readonly<Record<string, ContractDocument>>
}

export function Phases({ stream, phases, contracts }: Props) {
  const rows = Object.entries(contracts).map(([action, { from = phases, to }]) => ({
    action,
    from: [from].flat().map((phase) => phases.indexOf(phase)),
    to: to === undefined ? undefined : phases.indexOf(to),
  }))
  const [labels, pill] = [widthOf(Object.keys(contracts)) + GAP, widthOf(phases) + GAP]
  const xOf = (phase: number): number => labels + pill / 2 + phase * (pill + GAP)
  const [width, height] = [xOf(phases.length - 1) + pill / 2 + 1, TOP + rows.length * ROW]
  const spoken = rows.map(({ action, from, to }) => {
    const start = `${action} may start in ${from.map((phase) => phases[phase]).join(' or ')}`
    return to === undefined ? start : `${start}, and leads to ${phases[to]}`
  })
  return (
    <figure class="stack tight">
      <section class="scrolls" tabindex={0} aria-label={`Phases of ${stream}`}>
        <svg class="phases" width={width} height={height} role="img" aria-label={`${spoken.join('. ')}.`}>
          {phases.map((phase, index) => (
            <g class="phase">
              <line x1={xOf(index)} x2={xOf(index)} y1={PILL} y2={height} />
              <rect x={xOf(index) - pill / 2} y="1" width={pill} height={PILL} rx={PILL / 2} />
              <text x={xOf(index)} y={1 + PILL / 2}>
                {phase}
              </text>
            </g>
          ))}
          {rows.map((row, index) => (
            <Move row={row} y={TOP + (index + 0.5) * ROW} xOf={xOf} />
          ))}
        </svg>
      </section>
      <figcaption class="muted small">
        A run starts in {phases[0]}. A dot marks where an action may start, and an arrow where it leads.
      </figcaption>
    </figure>
  )
}
