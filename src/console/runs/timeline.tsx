import type { Json } from '../../base/json'
import { stepPath } from '../paths'
import { Changes } from '../ui/changes'
import { Did } from '../ui/deed'
import { Reasons, type Tone, toneOf } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { AgentWords, PastedWords, UserWords } from '../ui/voices'
import { titled, utc } from '../ui/words'
import { deedOf } from './deeds'
import { contentOf, type Moment, reasonsOf, type TimelineItem } from './entries'
import { Evidence, isBlank, StepStatus, Would } from './parts'

function Deed({ moment: { receipt, comment } }: { moment: Moment }) {
  return (
    <div class="deed">
      <Did by={receipt.principal} comment={comment}>
        {deedOf(receipt)}
      </Did>
      <time datetime={receipt.time} title={utc(receipt.time)}>
        {receipt.run === null ? utc(receipt.time).slice(0, 16) : receipt.time.slice(11, 19)}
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

const statusOf = ({ view, moments }: TimelineItem): string =>
  view?.status ?? moments.findLast(({ receipt }) => receipt.status)?.receipt.status ?? ''

function StepEntry({ entry, entries }: { entry: TimelineItem; entries: readonly TimelineItem[] }) {
  const { step, moments, view } = entry
  const { action, args, justification, result, error } = contentOf(entry)
  const status = statusOf(entry)
  const first = moments[0]?.receipt
  const original = first?.replaces && entries.find((other) => other.step === first.replaces)
  const before = original ? contentOf(original).args : undefined
  const undo = entries.findLast((other) => other.moments[0]?.receipt.undoes === step && statusOf(other) === 'verified')
  const undoneBy = view?.undone_by ?? undo?.step
  const rolledBack = view?.rolled_back ?? (undo && true)
  const strength = moments.findLast(({ receipt }) => receipt.strength)?.receipt.strength
  const title = <Text value={titled(action ?? 'An action with no contract')} />
  return (
    <li id={step} class={rolledBack ? 'plain' : toneOf(status)}>
      <div class="row">
        <h3>{view ? <a href={stepPath(view)}>{title}</a> : title}</h3>
        <StepStatus status={status} undone_by={undoneBy} rolled_back={rolledBack} />
        <Would would={moments.findLast(({ receipt }) => receipt.would)?.receipt.would} />
        {strength && <Evidence strength={strength} />}
        {undoneBy && <a href={`#${undoneBy}`}>See its rollback</a>}
        {view?.rollback_until && <a href={stepPath(view)}>Can be rolled back</a>}
        {first?.run === null && <span class="muted small">after the run ended</span>}
      </div>
      <StepReasons entry={entry} />
      <div class="pair">
        <Labelled label="Arguments" value={args} />
        <Labelled label="Result" value={result} />
        <Labelled label="Error" value={error} />
      </div>
      {before !== undefined && args !== undefined && <Changes before={before} after={args} />}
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
      <Would would={moment.receipt.would} />
      <Reasons of={reasonsOf(moment)} />
      <EventContent moment={moment} />
    </li>
  )
}

export const Timeline = ({ entries }: { entries: readonly TimelineItem[] }) => (
  <ol class="timeline">
    {entries.map((entry) =>
      entry.step ? (
        <StepEntry entry={entry} entries={entries} />
      ) : (
        entry.moments.map((moment) => <EventEntry moment={moment} />)
      ),
    )}
  </ol>
)
