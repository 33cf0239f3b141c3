import type { Receipt } from '../../api/receipts'
import { runPath, withQuery } from '../paths'
import { Badge, Card, LinkButton } from '../ui/parts'
import { Text } from '../ui/text'
import { counted, shortHash, titled } from '../ui/words'
import type { History } from './history'
import type { LoadedRun } from './load'

interface Props extends LoadedRun {
  readonly history: History
}

interface Item {
  readonly rule: string
  readonly met: boolean
  readonly message: string
}

const isEnd = ({ type }: Receipt): boolean => type === 'run.ended'

function provenItems({ receipts }: History): Item[] {
  const actionOf = new Map(receipts.map(({ hash, action }) => [hash, action]))
  return (receipts.find(isEnd)?.evidence ?? []).map(({ rule, receipts: cited }) => {
    const actions = [...new Set(cited.flatMap((hash) => actionOf.get(hash) ?? []))].map(titled)
    const proof = `Proved by ${counted(cited.length, 'receipt')} of ${actions.join(', ')}.`
    return { rule, met: true, message: cited.length > 0 ? proof : 'Met, without a receipt to prove it.' }
  })
}

function whyNoChecklist({ run, context, history }: Props): string {
  if (context || (run.status === 'completed' && !history.more)) return 'This stream asks for no evidence.'
  if (run.status === 'completed') return 'It is on the last page of the timeline.'
  return run.ended_at ? 'The run ended without completing.' : 'Only the stream’s overseers see this while it runs.'
}

export function Checklist(props: Props) {
  const items = props.context?.checklist ?? provenItems(props.history)
  return (
    <Card title="Completion checklist">
      {items.length === 0 && <p class="muted">{whyNoChecklist(props)}</p>}
      <ul class="list">
        {items.map(({ rule, met, message }) => (
          <li>
            <div class="row spread">
              <code>{rule}</code>
              <Badge tone={met ? 'good' : 'plain'}>{met ? 'Met' : 'Not met'}</Badge>
            </div>
            <p class="muted small">
              <Text value={message} />
            </p>
          </li>
        ))}
      </ul>
    </Card>
  )
}

export function Chain({ run, history: { receipts, fault, more, hasPayloads } }: Props) {
  const size = counted(receipts.length, 'receipt')
  const whole = receipts.some(isEnd)
  const badge = fault ? (
    <Badge tone="bad">Broken</Badge>
  ) : (
    <Badge tone="good">{whole ? 'Intact' : 'Intact so far'}</Badge>
  )
  return (
    <Card title="Receipt chain" aside={badge}>
      {fault ? (
        <p class="callout bad">
          <Text value={fault.message} />
        </p>
      ) : (
        <p class="muted">
          {more ? `The first ${size} were` : `Its ${size} ${receipts.length === 1 ? 'was' : 'were'}`} checked just now:
          hashes, signatures and links, up to <code>{shortHash(receipts.at(-1)?.hash ?? '')}</code>.
        </p>
      )}
      <div class="row">
        <LinkButton href={runPath(run.id, 'proof')} label="Download proof" />
        {hasPayloads && <a href={withQuery(runPath(run.id, 'proof'), { payloads: 'true' })}>With payloads</a>}
      </div>
      <p class="muted small">
        To check it without trusting this server, use <code>interlock verify</code>.
      </p>
    </Card>
  )
}
