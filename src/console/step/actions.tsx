import { pathTo, stepPath, withQuery } from '../paths'
import { Checkbox, Comment, Confirm, Field, Form, Submit, TextArea } from '../ui/form'
import { Card, LinkButton, Reasons, When } from '../ui/parts'
import { fieldsOf, type SchemaField } from '../ui/schema-fields'
import { SchemaForm } from '../ui/schema-form'
import { Value } from '../ui/text'
import { useMayStart, useViewer } from '../ui/viewer'
import { titled } from '../ui/words'
import { Answers } from './answer'
import { covers, type LoadedStep } from './load'

const RELEASE = 'its budget, its grant use and its once key, so that it can be tried again'

export const resultFields = ({ schemas, step }: LoadedStep): SchemaField =>
  fieldsOf(schemas?.result ?? true, step.late?.result)

function Resolve(loaded: LoadedStep) {
  const { step, run, ensure = [] } = loaded
  const fields = resultFields(loaded)
  const action = stepPath(step, 'resolve')
  return (
    <Card title="What became of it?">
      <p class="muted">The guard never tries it again. Find out from the system that was to perform it.</p>
      <Form action={action} name="verified" hidden={{ outcome: 'verified' }} class="stack divided">
        <h3>If it took effect{run.ended_at ? ', you may give its result' : ', give its result'}</h3>
        <SchemaForm field={fields} whole="Result" />
        {ensure.length > 0 && (
          <div class="inset">
            <span class="label">The result must satisfy</span>
            <Reasons of={ensure.map(({ rule, that }) => ({ rule, message: that }))} />
          </div>
        )}
        {fields.kind !== 'json' && (
          <details>
            <summary class="small">Paste the result as JSON instead</summary>
            <Field label="The result, as JSON">
              <TextArea name="result" rows={3} />
            </Field>
          </details>
        )}
        <Comment />
        <Submit>It took effect</Submit>
      </Form>
      <Form action={action} name="failed" hidden={{ outcome: 'failed' }} class="stack divided">
        <h3>If it did not</h3>
        <Checkbox name="release">Return {RELEASE}</Checkbox>
        <Comment />
        <Submit>It did not happen</Submit>
      </Form>
    </Card>
  )
}

function RollBack({ step, rollback, rollback_args: args, until }: LoadedStep & { until: string }) {
  const action = rollback && 'action' in rollback ? titled(rollback.action) : 'Its rollback'
  return (
    <>
      <div class="inset">
        <span class="label">Rolling back performs: {action}</span>
        {args && <Value value={args} />}
      </div>
      <div class="row">
        <Confirm
          label="Roll back"
          warning={`“${action}” starts at once, with the arguments above, and no rule or approver checks it.`}
          action={stepPath(step, 'rollback')}
        >
          <Comment />
        </Confirm>
        <span class="muted small">
          The offer ends <When time={until} />.
        </span>
      </div>
    </>
  )
}

function OfferGrant({ step: { proposer, action, resource }, run }: LoadedStep) {
  const terms = { principal: proposer, stream: run.stream, actions: action, resource: resource ?? '*' }
  return (
    <Card
      title="Grant"
      aside={<LinkButton href={withQuery(pathTo('access', 'new-grant'), terms)} label="Issue a grant" />}
    >
      <p class="muted">If this was denied for want of a grant, issue one and the agent can propose it again.</p>
    </Card>
  )
}

/** What this viewer can do about the step as it stands. */
export function Actions(loaded: LoadedStep) {
  const { step, may, moments } = loaded
  const [{ me }, mayStart] = [useViewer(), useMayStart()]
  if (step.status === 'pending') return <Answers {...loaded} />
  if (me.status !== 'active') return null
  if (step.status === 'denied' && covers('grant', loaded)) return <OfferGrant {...loaded} />
  if (!may.supervise) return null
  if (step.status === 'unknown') return <Resolve {...loaded} />
  const until = mayStart ? step.rollback_until : undefined
  const isReleased = moments.findLast(({ receipt }) => receipt.step === step.id)?.receipt.decision === 'release'
  const releasable = !isReleased && (step.status === 'failed' || step.status === 'violated' || step.rolled_back)
  if (!until && !releasable) return null
  return (
    <Card title="Put it right">
      {until && <RollBack {...loaded} until={until} />}
      {releasable && (
        <Confirm
          label="Release what it holds"
          warning={`Do this only if the step left no lasting effect. It returns ${RELEASE}.`}
          action={stepPath(step, 'resolve')}
          hidden={{ release: 'on' }}
        >
          <Comment />
        </Confirm>
      )}
    </Card>
  )
}
