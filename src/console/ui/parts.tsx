import type { Child, PropsWithChildren } from 'hono/jsx'
import { Text } from './text'
import { relative, titled, utc } from './words'

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain'

export interface Link {
  readonly href: string
  readonly label: string
}

export const Badge = ({ tone = 'plain', children }: PropsWithChildren<{ tone?: Tone }>) => (
  <span class={`badge ${tone}`}>{children}</span>
)

const STATUSES: Readonly<Record<Exclude<Tone, 'plain'>, readonly string[]>> = {
  good: ['verified', 'completed', 'active', 'tightened'],
  warn: ['pending', 'queued', 'verifying', 'unknown', 'paused', 'suspended', 'warning', 'loosened'],
  bad: ['denied', 'violated', 'failed', 'halted', 'error', 'irreversible'],
  info: ['open', 'allowed', 'running', 'reversible'],
}

export const toneOf = (status: string): Tone =>
  (Object.entries(STATUSES).find(([, statuses]) => statuses.includes(status))?.[0] as Tone | undefined) ?? 'plain'

/** One word has one colour everywhere, be it of a step, a run, a key or a finding. */
export const Status = ({ of }: { of: string }) => <Badge tone={toneOf(of)}>{titled(of)}</Badge>

export const When = ({ time }: { time: string }) => (
  <time datetime={time} title={utc(time)}>
    {relative(time, Date.now())}
  </time>
)

export const Heading = ({
  title,
  above,
  badges,
  actions,
  children,
}: PropsWithChildren<{ title: Child; above?: Link; badges?: Child; actions?: Child }>) => (
  <div class="heading">
    <div>
      {above && (
        <a class="above" href={above.href}>
          {above.label}
        </a>
      )}
      <div class="row">
        <h1>{title}</h1>
        {badges}
      </div>
      {children && <p class="muted">{children}</p>}
    </div>
    {actions && <div class="row">{actions}</div>}
  </div>
)

export const Card = ({ title, aside, children }: PropsWithChildren<{ title: Child; aside?: Child }>) => (
  <section class="card stack">
    <div class="row spread">
      <h2>{title}</h2>
      {aside}
    </div>
    {children}
  </section>
)

export const Callout = ({ tone, title, children }: PropsWithChildren<{ tone: Tone; title: string }>) => (
  <div class={`callout ${tone}`}>
    <b>{title}</b>
    <div>{children}</div>
  </div>
)

export const LinkButton = ({ href, label, primary }: Link & { primary?: boolean }) => (
  <a class={primary ? 'button primary' : 'button'} href={href}>
    {label}
  </a>
)

export const Empty = ({
  title,
  level: Level = 'h2',
  action,
  children,
}: PropsWithChildren<{ title: string; level?: 'h1' | 'h2'; action?: Link | undefined }>) => (
  <div class="empty">
    <Level>{title}</Level>
    <p class="muted">{children}</p>
    {action && <LinkButton {...action} />}
  </div>
)

/** Labelled values. One with nothing to show is left out. */
export const Facts = ({ of }: { of: Readonly<Record<string, Child>> }) => (
  <dl class="facts">
    {Object.entries(of).map(([label, value]) =>
      value ? (
        <div>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ) : null,
    )}
  </dl>
)

export const Reasons = ({ of }: { of: readonly { rule: string; message?: string }[] }) => (
  <ul class="reasons">
    {of.map(({ rule, message }) => (
      <li>
        {message && <Text value={message} />} <code>{rule}</code>
      </li>
    ))}
  </ul>
)

/** On a phone each row becomes a block, and its cells carry their own labels. */
export function Table<Row>({ rows, columns }: { rows: readonly Row[]; columns: Record<string, (row: Row) => Child> }) {
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(columns).map((label) => (
            <th scope="col">{label}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {Object.entries(columns).map(([label, cell]) => (
              <td data-label={label}>{cell(row)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}

/** Shares of a whole, side by side. Drawn in SVG, because the content policy allows no inline style. */
export function Bar({ whole, shares }: { whole: number; shares: readonly { value: number; tone: Tone }[] }) {
  const width = (value: number): number => Math.min(100, (100 * value) / (whole || 1))
  return (
    <svg class="bar" aria-hidden="true">
      {shares.map(({ value, tone }, index) => {
        const before = shares.slice(0, index).reduce((sum, share) => sum + share.value, 0)
        return <rect class={tone} x={`${width(before)}%`} width={`${width(value)}%`} height="100%" />
      })}
    </svg>
  )
}
