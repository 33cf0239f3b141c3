import type { StepView } from '../../api/steps'
import type { Viewer } from '../context'
import { stepPath } from '../paths'
import { suspensionsOf } from '../runs/standing'
import { Checkbox, Comment, Form } from '../ui/form'
import { Card } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { covers, type LoadedStep } from './load'

export const shownRules = ({ reasons }: StepView): { rules: string } => ({
  rules: reasons.map(({ rule }) => rule).join(' '),
})

/** Why nobody, or not this person, can say yes just now. */
function obstacleTo(loaded: LoadedStep, { me, tenant }: Viewer): string | undefined {
  const { run, step } = loaded
  if (me.status !== 'active') return 'While you are suspended, you can only say no.'
  if (tenant.stopped) return 'Every agent is stopped. This can go ahead once an admin lifts the stop.'
  if (run.status === 'paused') return 'The run is paused. This can go ahead once a supervisor resumes it.'
  if (!suspensionsOf(loaded).some(({ member }) => member === step.proposer)) return undefined
  return `${step.proposer} is suspended. This can go ahead once an admin restores it.`
}

const isApprover = (loaded: LoadedStep): boolean =>
  covers('approve', loaded) && loaded.step.awaits?.includes('approval') === true

export const mayEdit = (loaded: LoadedStep, viewer: Viewer): boolean =>
  isApprover(loaded) && !obstacleTo(loaded, viewer)

const Remember = ({ step }: { step: StepView }) =>
  step.flow?.untraced.length ? (
    <Checkbox name="remember">
      Do not ask about these values again in this run
      {(step.quorum ?? 1) > 1 && ', if every approver ticks this'}
    </Checkbox>
  ) : null

const Decide = ({ as, look, children }: { as: string; look?: string; children: string }) => (
  <button type="submit" name="decision" value={as} class={look}>
    {children}
  </button>
)

function Approval(loaded: LoadedStep) {
  const { step } = loaded
  const viewer = useViewer()
  if (!isApprover(loaded)) {
    return (
      <Card title="Waiting for an approver">
        <p class="muted">It needs a person with this action’s approver role, who cannot propose in this run.</p>
      </Card>
    )
  }
  const obstacle =
    obstacleTo(loaded, viewer) ??
    (step.approved_by.includes(viewer.me.id) && 'You have approved this. It needs another person.')
  return (
    <Card title="Your decision">
      {obstacle && <p class="muted">{obstacle}</p>}
      <Form action={stepPath(step, 'answer')} hidden={shownRules(step)}>
        <Comment hint="The agent reads it if you reject or edit." />
        {!obstacle && <Remember step={step} />}
        <div class="row decision pinned">
          {!obstacle && (
            <Decide as="approve" look="primary">
              Approve
            </Decide>
          )}
          <Decide as="reject">Reject</Decide>
          {!obstacle && (
            <a class="button" href={stepPath(step, 'edit')} data-carries>
              Edit
            </a>
          )}
        </div>
        <details class="confirm">
          <summary class="button">Reject and halt the run…</summary>
          <div class="stack">
            <p>The run ends for good, and its other waiting steps are cancelled. Your comment says why.</p>
            <Decide as="halt" look="danger">
              Reject and halt the run
            </Decide>
          </div>
        </details>
      </Form>
    </Card>
  )
}

function Confirmation(loaded: LoadedStep) {
  const { step, run, may } = loaded
  const obstacle = obstacleTo(loaded, useViewer())
  if (!may.confirm) {
    return (
      <Card title="Waiting for the user">
        <p class="muted">The user must confirm this, through {run.opener}. No approval stands in for that.</p>
      </Card>
    )
  }
  return (
    <Card title="The user’s answer">
      {obstacle && <p class="muted">{obstacle}</p>}
      <Form action={stepPath(step, 'confirm')}>
        <Comment />
        {!obstacle && <Remember step={step} />}
        <div class={isApprover(loaded) ? 'row decision' : 'row decision pinned'}>
          {!obstacle && (
            <Decide as="confirm" look="primary">
              Confirm
            </Decide>
          )}
          <Decide as="decline">Decline</Decide>
        </div>
      </Form>
    </Card>
  )
}

/** A pending step can wait for the user, for approvers, or for both. */
export const Answers = (loaded: LoadedStep) => (
  <>
    {loaded.step.awaits?.includes('confirmation') && <Confirmation {...loaded} />}
    {loaded.step.awaits?.includes('approval') && <Approval {...loaded} />}
  </>
)
