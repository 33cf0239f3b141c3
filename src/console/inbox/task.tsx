import type { InboxItem, TaskKind } from '../../api/runs'
import { isObject, type Json, type JsonObject } from '../../base/json'
import { runPath, stepPath } from '../paths'
import { Progress } from '../runs/parts'
import { reasonsFor } from '../step/reasons'
import { Badge, Reasons, When } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { counted, pathLabel, shortRun, titled } from '../ui/words'

/** In the order that the inbox shows them. */
export const KINDS: Readonly<Record<TaskKind, { heading: string; verb: string }>> = {
  approve: { heading: 'Approvals', verb: 'Review' },
  confirm: { heading: 'To confirm', verb: 'Review' },
  escalation: { heading: 'Paused runs', verb: 'Investigate' },
  resolve: { heading: 'Outcomes to resolve', verb: 'Resolve' },
  rollback: { heading: 'Rollbacks on offer', verb: 'Review' },
  review: { heading: 'Lessons', verb: 'Review' },
  verify: { heading: 'To verify through the API', verb: 'View' },
  claim: { heading: 'To perform through the API', verb: 'View' },
}

const PREVIEW = { fields: 4, length: 60, askedLength: 300 }

const valueAt = (args: Json, path: readonly string[]): Json | undefined =>
  path.reduce<Json | undefined>(
    (value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined),
    args,
  )

/** First the fields that the rules ask about. Any other is shown whole or only counted. Nothing can be approved from here. */
function Preview({ args, about }: { args: JsonObject; about: readonly string[][] }) {
  const others = Object.entries(args).filter(([name]) => !about.some((path) => path.length === 1 && path[0] === name))
  const shown = others
    .filter(([name, value]) => typeof value !== 'object' && `${name}${value}`.length <= PREVIEW.length)
    .slice(0, Math.max(1, PREVIEW.fields - about.length))
  const asked = about.map((path) => {
    const value = valueAt(args, path)
    const fits = value !== undefined && JSON.stringify(value).length <= PREVIEW.askedLength
    return (
      <div>
        <dt>{pathLabel(path)}</dt>
        <dd>{fits ? <Value value={value} /> : <i>{value === undefined ? 'not given' : 'too long to preview'}</i>}</dd>
      </div>
    )
  })
  return (
    <div class="preview">
      {asked.length > 0 && <dl class="fields asked warn">{asked}</dl>}
      {shown.length > 0 && <Value value={Object.fromEntries(shown)} />}
      {shown.length < others.length && (
        <span class="muted">{counted(others.length - shown.length, 'field')} not shown in full</span>
      )}
    </div>
  )
}

const HOLDS = { pause: 'Run paused', suspension: 'Agent suspended' }

export function Task({ item }: { item: InboxItem }) {
  const { kind, id, run, stream, since, step, cause, asks_about = [], held_by = [] } = item
  const subject = kind === 'review' ? 'A lesson from run' : 'Run'
  const expires = step?.expires_at ?? (kind === 'rollback' ? step?.rollback_until : undefined)
  return (
    <li id={`${kind}-${id}`} data-expires={expires}>
      <div class="stack tight">
        <a href={step ? stepPath(step) : runPath(run)}>
          {step ? <Text value={titled(step.action)} /> : `${subject} ${shortRun(run)}`}
        </a>
        {step?.args && <Preview args={step.args} about={asks_about} />}
        {kind === 'review' ? (
          <p>If you accept it, later runs start with it.</p>
        ) : (
          <Reasons of={step ? reasonsFor(step) : cause ? [cause] : []} />
        )}
        <p class="line muted small">
          {held_by.map((hold) => (
            <Badge tone="warn">{HOLDS[hold]}</Badge>
          ))}
          {step && <Progress step={step} />}
          {expires ? ['Expires ', <When time={expires} />] : 'Does not expire'}
        </p>
        <p class="line muted small">
          {step?.edited_by && [<b>Edited by {step.edited_by}</b>, ' · ']}
          {step && `${step.proposer} · `}
          {stream} · <When time={since} />
        </p>
      </div>
      <span class="button" aria-hidden="true">
        {KINDS[kind].verb}
      </span>
    </li>
  )
}
