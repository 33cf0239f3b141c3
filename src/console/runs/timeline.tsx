import type { Receipt } from '../../api/receipts'
import type { Json } from '../../base/json'
import { GUARD, type RUN_RECEIPT_TYPES } from '../../receipts/format'
import { stepPath } from '../paths'
import { Reasons, Status, type Tone, toneOf } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { AgentWords, PastedWords, UserWords } from '../ui/voices'
import { span, titled, utc } from '../ui/words'
import { commentOf, contentOf, type Moment, reasonsOf, type TimelineItem } from './entries'
import { Evidence, isBlank } from './parts'

/** Each completes a sentence that starts with who did it. */
const DEEDS: Readonly<Partial<Record<(typeof RUN_RECEIPT_TYPES)[number], (receipt: Receipt) => string>>> = {
  'run.opened': () => 'opened the run',
  'run.paused': () => 'paused the run',
  'run.escalated': () => 'caused an escalation, which paused the run',
  'run.resumed': () => 'resumed the run',
  'run.ended': ({ status }) => (status === 'expired' ? 'found the run expired' : `ended the run as ${status}`),
  'event.noted': ({ event }) => (event === 'user_message' ? 'passed on a message' : `noted a ${event}`),
  'event.refused': ({ event }) => `sent a ${event}, which was refused`,
  'completion.refused': () => 'asked to finish, and was refused',
  'rate.exceeded': () => 'went over the rate limit',
  'monitor.tripped': ({ decision }) => `tripped a monitor, set to ${decision}`,
  'step.proposed': ({ replaces, verdict }) => `${replaces ? 'approved this edit' : 'proposed it'}: verdict ${verdict}`,
  'step.decided': ({ verdict }) => `had it checked again: verdict ${verdict}`,
  'step.approved': ({ waited_ms = 0 }) => `approved it after ${span(waited_ms)}`,
  'step.rejected': () => 'rejected it',
  'step.verification': ({ decision }) => `answered as its verifier: ${decision}`,
  'step.claimed': () => 'took it on',
  'step.result': ({ status }) => `reported back: ${status}`,
  'step.cancelled': ({ decision }) => (decision === 'edit' ? 'replaced it with an edit' : 'cancelled it'),
  'step.timed_out': () => 'saw its time run out',
  'step.abandoned': () => 'ended the run before it finished',
  'step.late_result': () => 'reported back too late',
  'step.resolved': ({ decision }) => (decision === 'release' ? 'released what it held' : `settled it as ${decision}`),
  'step.rollback': () => 'started it as a rollback',
}

function Deed({ moment }: { moment: Moment }) {
  const { receipt } = moment
  const deed = DEEDS[receipt.type as keyof typeof DEEDS]?.(receipt) ?? receipt.type
  const comment = commentOf(moment)
  return (
    <div class="deed">
      <span>
        <b>{receipt.principal === GUARD.principal ? 'The guard' : receipt.principal}</b> {deed}
        {comment && [
          ': ',
          <q>
            <Text value={comment} />
          </q>,
        ]}
      </span>
      <time datetime={receipt.time} title={utc(receipt.time)}>
        {receipt.time.slice(11, 19)}
      </time>
    </div>
  )
}

const Labelled = ({ label, value }: { label: string; value: Json | undefined }) =>
  value === undefined || isBlank(value) ? null : (
    <div class="inset">
      <span class="label">{label}</span>
      <Value value={value} />
    </div>
  )

/** Why it stands as it does, or else why it had to wait. */
function StepReasons({ entry: { moments, view } }: { entry: TimelineItem }) {
  const explained = moments.findLast(
    ({ receipt, payload }) => payload?.reasons || (receipt.rules?.length && !receipt.decision),
  )
  const live = view?.reasons.length && !explained?.payload ? view.reasons : undefined
  return <Reasons of={live ?? (explained ? reasonsOf(explained) : [])} />
}

function StepEntry({ entry }: { entry: TimelineItem }) {
  const { step, moments, view } = entry
  const { action, args, justification, result, error } = contentOf(entry)
  const status = view?.status ?? moments.at(-1)?.receipt.status ?? ''
  const strength = moments.findLast(({ receipt }) => receipt.strength)?.receipt.strength
  const title = <Text value={titled(action ?? 'An action with no contract')} />
  return (
    <li id={step} class={toneOf(status)}>
      <div class="row">
        <h3>{view ? <a href={stepPath(view)}>{title}</a> : title}</h3>
        <Status of={status} />
        {strength && <Evidence strength={strength} />}
        {view?.undone_by && <a href={`#${view.undone_by}`}>See its rollback</a>}
        {view?.rollback_until && <a href={stepPath(view)}>Can be rolled back</a>}
        {moments.length === 0 && <span class="muted small">after the run ended</span>}
      </div>
      <StepReasons entry={entry} />
      <div class="pair">
        <Labelled label="Arguments" value={args} />
        <Labelled label="Result" value={result} />
        <Labelled label="Error" value={error} />
      </div>
      {justification && (
        <AgentWords>
          <Text value={justification} />
        </AgentWords>
      )}
      <div class="small muted">
        {moments.map((moment) => (
          <Deed moment={moment} />
        ))}
      </div>
    </li>
  )
}

function EventContent({ moment: { receipt, payload } }: { moment: Moment }) {
  const command = payload?.call?.command
  if (command?.type === 'open') {
    return (
      <>
        {command.message !== undefined && <UserWords messages={[command.message]} />}
        <PastedWords texts={[command.pasted ?? []].flat()} />
        <Labelled label="Input" value={command.input} />
      </>
    )
  }
  if (command?.type === 'complete') return <Labelled label="Output, as the agent gave it" value={command.output} />
  if (command?.type !== 'event') return null
  if (receipt.strength !== 'hard') return <Labelled label="Note" value={command.event.payload} />
  const { text, pasted } = command.event.payload as { text: string; pasted?: unknown }
  return (
    <>
      <UserWords messages={[text]} />
      <PastedWords texts={[pasted].flat().filter((each) => typeof each === 'string')} />
    </>
  )
}

function EventEntry({ moment }: { moment: Moment }) {
  const { type, status = '', verdict, strength } = moment.receipt
  const tone: Tone = verdict === 'deny' ? 'bad' : toneOf(status)
  return (
    <li class={tone}>
      <Deed moment={moment} />
      {type === 'event.noted' && strength && <Evidence strength={strength} />}
      <Reasons of={reasonsOf(moment)} />
      <EventContent moment={moment} />
    </li>
  )
}

export const Timeline = ({ entries }: { entries: readonly TimelineItem[] }) => (
  <ol class="timeline">
    {entries.map((entry) =>
      entry.step ? <StepEntry entry={entry} /> : entry.moments.map((moment) => <EventEntry moment={moment} />),
    )}
  </ol>
)
