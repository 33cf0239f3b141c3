import type { RunContextView, RunSummary } from '../../api/runs'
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

export const Input = ({ context }: { context: RunContextView | undefined }) =>
  context && !isBlank(context.input) ? (
    <Card title="The run’s input">
      <Value value={context.input} />
    </Card>
  ) : null
