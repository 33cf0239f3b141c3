import type { InboxItem, TaskKind } from '../../api/runs'
import type { JsonObject } from '../../base/json'
import { runPath, stepPath } from '../paths'
import { Reasons, When } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { counted, shortRun, titled } from '../ui/words'

/** In the order that the inbox shows them. */
export const KINDS: Readonly<Record<TaskKind, { heading: string; verb: string }>> = {
  approve: { heading: 'Approvals', verb: 'Review' },
  escalation: { heading: 'Paused runs', verb: 'Investigate' },
  resolve: { heading: 'Outcomes to resolve', verb: 'Resolve' },
  rollback: { heading: 'Rollbacks on offer', verb: 'Review' },
  review: { heading: 'Lessons', verb: 'Review' },
  verify: { heading: 'To verify through the API', verb: 'View' },
  confirm: { heading: 'To confirm through the API', verb: 'View' },
  claim: { heading: 'To perform through the API', verb: 'View' },
}

const PREVIEW = { fields: 4, length: 60 }

/** A field is shown whole or only counted. Nothing can be approved from here. */
function Preview({ args }: { args: JsonObject }) {
  const fields = Object.entries(args)
  const shown = fields
    .filter(([name, value]) => typeof value !== 'object' && `${name}${value}`.length <= PREVIEW.length)
    .slice(0, PREVIEW.fields)
  return (
    <div class="preview">
      {shown.length > 0 && <Value value={Object.fromEntries(shown)} />}
      {shown.length < fields.length && (
        <span class="muted">{counted(fields.length - shown.length, 'field')} not shown</span>
      )}
    </div>
  )
}

export function Task({ item: { kind, id, run, stream, since, step, cause } }: { item: InboxItem }) {
  const subject = kind === 'review' ? 'A lesson from run' : 'Run'
  return (
    <li>
      <div class="stack tight">
        <a id={`${kind}-${id}`} href={step ? stepPath(step) : runPath(run)}>
          {step ? <Text value={titled(step.action)} /> : `${subject} ${shortRun(run)}`}
        </a>
        {step?.args && <Preview args={step.args} />}
        {kind === 'review' ? (
          <p>If you accept it, later runs start with it.</p>
        ) : (
          <Reasons of={step?.reasons ?? (cause ? [cause] : [])} />
        )}
        <p class="muted small">
          {step && `${step.proposer} · `}
          {stream} · <When time={since} />
          {step?.expires_at && (
            <>
              {' · expires '}
              <When time={step.expires_at} />
            </>
          )}
        </p>
      </div>
      <span class="button" aria-hidden="true">
        {KINDS[kind].verb}
      </span>
    </li>
  )
}
