import type { StepView } from '../../api/steps'
import type { Form as Values } from '../context'
import { pathTo, stepPath, withQuery } from '../paths'
import { Checkbox, Comment, Confirm, Field, Form, Submit, TextArea } from '../ui/form'
import { Card, LinkButton, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import type { LoadedStep } from './load'

export const shownRules = ({ reasons }: StepView): { rules: string } => ({
  rules: reasons.map(({ rule }) => rule).join(' '),
})

function Answer({ step, run, may }: LoadedStep) {
  const { me } = useViewer()
  const { approved_by, quorum = 1 } = step
  const progress = quorum > 1 && <span class="muted">{`${approved_by.length} of ${quorum} approvals`}</span>
  if (!may.approve.includes(step.action)) {
    return (
      <Card title="Waiting for an approver" aside={progress}>
        <p class="muted">It needs a person with this action’s approver role, who cannot propose in this run.</p>
      </Card>
    )
  }
  const obstacle = approved_by.includes(me.id)
    ? 'You have approved this. It needs another person.'
    : run.status === 'paused' && 'The run is paused. This can be approved once a supervisor resumes it.'
  return (
    <Card title="Your decision" aside={progress}>
      {obstacle && <p class="muted">{obstacle}</p>}
      <Form action={stepPath(step, 'answer')} hidden={shownRules(step)}>
        <Comment />
        <div class="row decision">
          {!obstacle && (
            <button type="submit" name="decision" value="approve" class="primary">
              Approve
            </button>
          )}
          <button type="submit" name="decision" value="reject">
            Reject
          </button>
          {!obstacle && <LinkButton href={stepPath(step, 'edit')} label="Edit" />}
        </div>
      </Form>
      <Confirm
        label="Reject and halt the run"
        warning="The run ends for good, and its other waiting steps are cancelled."
        action={stepPath(step, 'answer')}
        hidden={{ decision: 'halt' }}
      >
        <Comment />
      </Confirm>
    </Card>
  )
}

const RELEASE = 'its budget, its grant use and its once key, so that it can be tried again'

const Resolve = ({ step, values }: { step: StepView; values: Values }) => (
  <Card title="What became of it?">
    <p class="muted">The guard never tries it again. Find out from the system that was to perform it.</p>
    <Form action={stepPath(step, 'resolve')} hidden={{ outcome: 'verified' }} class="stack divided">
      <Field label="Its result, as JSON" hint="A run that is still going needs one, unless it arrived late.">
        <TextArea name="result" value={values.result} rows={3} />
      </Field>
      <Comment value={values.comment} />
      <Submit>It took effect</Submit>
    </Form>
    <Form action={stepPath(step, 'resolve')} hidden={{ outcome: 'failed' }} class="stack divided">
      <Checkbox name="release">Return {RELEASE}</Checkbox>
      <Comment />
      <Submit>It did not happen</Submit>
    </Form>
  </Card>
)

const RollBack = ({ step, until }: { step: StepView; until: string }) => (
  <div class="row">
    <Confirm
      label="Roll back"
      warning="This starts the contract’s rollback as a new step, which its executor performs."
      action={stepPath(step, 'rollback')}
    >
      <Comment />
    </Confirm>
    <span class="muted small">
      The offer ends <When time={until} />.
    </span>
  </div>
)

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
export function Actions({ values, ...loaded }: LoadedStep & { values: Values }) {
  const { step, may } = loaded
  if (step.status === 'pending') return <Answer {...loaded} />
  if (step.status === 'denied' && may.grant.includes(step.action)) return <OfferGrant {...loaded} />
  if (!may.supervise) return null
  if (step.status === 'unknown') return <Resolve step={step} values={values} />
  const releasable = step.status === 'failed' || step.status === 'violated' || step.undone_by !== undefined
  if (!step.rollback_until && !releasable) return null
  return (
    <Card title="Put it right">
      {step.rollback_until && <RollBack step={step} until={step.rollback_until} />}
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
