import type { RunContextView, RunSummary } from '../../api/runs'
import type { StepView } from '../../api/steps'
import { isObject, type Json } from '../../base/json'
import { Badge, Card, Status } from '../ui/parts'
import { Value } from '../ui/text'

export const isBlank = (value: Json | undefined): boolean =>
  value === undefined || value === null || (isObject(value) && Object.keys(value).length === 0)

export const Evidence = ({ strength }: { strength: 'hard' | 'soft' }) => (
  <span
    class={`evidence ${strength}`}
    title={strength === 'hard' ? 'The agent could not have written this' : 'This is the agent’s own report'}
  >
    {strength === 'hard' ? 'Hard evidence' : 'Soft evidence'}
  </span>
)

export const RunStatus = ({ run: { status, verified } }: { run: RunSummary }) =>
  status === 'completed' && !verified ? <Badge>Completed, unverified</Badge> : <Status of={status} />

/** A step that was undone does not go on looking done. */
export function StepStatus(step: { status: string } & Pick<StepView, 'undone_by' | 'rolled_back'>) {
  if (step.rolled_back) return <Badge>Rolled back</Badge>
  return step.undone_by ? <Badge tone="warn">Rollback not confirmed</Badge> : <Status of={step.status} />
}

/** For what went ahead only because its stream observes, or its rule warns. */
export const Would = ({ would }: Pick<StepView, 'would'>) =>
  would ? <Badge tone="warn">{would === 'ask' ? 'Would have asked' : 'Would have been denied'}</Badge> : null

export const Progress = ({ step: { approved_by, quorum = 1 } }: { step: StepView }) =>
  quorum > 1 ? <Badge tone="info">{`${approved_by.length} of ${quorum} approvals`}</Badge> : null

export const Input = ({ context }: { context: RunContextView | undefined }) =>
  context && !isBlank(context.input) ? (
    <Card title="The run’s input">
      <Value value={context.input} />
    </Card>
  ) : null
