import type { StepView } from '../../api/steps'
import { runPath, stepPath } from '../paths'
import { stepOf } from '../runs/entries'
import { Evidence, Input, Progress, StepStatus, Would } from '../runs/parts'
import { Cause, MomentDeed, Observing, Suspensions, suspensionsOf } from '../runs/standing'
import { Live } from '../ui/live'
import { Card, Facts, Heading, Status, When } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { AgentWords, PastedWords, UserWords } from '../ui/voices'
import { counted, shortRun, titled } from '../ui/words'
import { Actions } from './actions'
import type { LoadedStep } from './load'
import { editorsOf, Request } from './request'

function Voices({ step: { justification }, context }: LoadedStep) {
  if (!context && !justification) return null
  return (
    <div class="card stack">
      {context?.messages.length === 0 && <p class="muted">No user has said anything in this run.</p>}
      {context && context.messages.length > 0 && <UserWords messages={context.messages} />}
      {context && <PastedWords texts={context.pasted} />}
      {justification && (
        <AgentWords>
          <Text value={justification} />
        </AgentWords>
      )}
    </div>
  )
}

function Outcome({ step: { result, error, late, evidence } }: { step: StepView }) {
  // What made the step unknown must not hide what its executor said afterwards.
  const latest = late ?? { result: result ?? undefined, error }
  const report = latest.error ?? latest.result
  if (report === undefined) return null
  const failed = latest.error !== undefined
  return (
    <Card
      title={titled(`${late ? 'late ' : ''}${failed ? 'error' : 'result'}`)}
      aside={<Evidence strength={evidence} />}
    >
      <Value value={report} />
    </Card>
  )
}

const RunSoFar = ({ run, others }: LoadedStep) => (
  <Card title="What the run has done">
    {others.length === 0 ? (
      <p class="muted">{run.ended_at ? 'The run has ended.' : 'This is its first step.'}</p>
    ) : (
      <ol class="list">
        {others.map((other) => (
          <li class="row spread">
            <a href={stepPath(other)}>
              <Text value={titled(other.action)} />
            </a>
            <StepStatus {...other} />
          </li>
        ))}
      </ol>
    )}
    <a href={runPath(run.id)}>See the timeline of {counted(run.steps, 'step')}</a>
  </Card>
)

function History({ step, moments }: LoadedStep) {
  const own = moments.filter(({ receipt }) => stepOf(receipt))
  const about = (id: string | undefined) =>
    id === step.replaces ? 'The version before: ' : id !== step.id && 'Its rollback: '
  return own.length === 0 ? null : (
    <Card title="What happened to it">
      <ol class="list small">
        {own.map((moment) => (
          <li>
            <span class="muted">{about(moment.receipt.step)}</span>
            <MomentDeed moment={moment} />
          </li>
        ))}
      </ol>
    </Card>
  )
}

function Details({ step }: { step: StepView }) {
  const linkTo = (id: string | undefined, label: string) => id && <a href={stepPath({ run: step.run, id })}>{label}</a>
  return (
    <Card title="Details">
      <Facts
        of={{
          Action: <Text value={step.action} />,
          Resource: step.resource && <Text value={step.resource} />,
          'Approved by': step.approved_by.join(', '),
          'Confirmed via': step.confirmed_by,
          Obligations: step.obligations.join(', '),
          Grant: step.grant && <code>{step.grant}</code>,
          'Edited from': linkTo(step.replaces, 'The version before'),
          'Edited into': linkTo(step.replaced_by, 'The approver’s version'),
          Undoes: linkTo(step.undoes, 'The original step'),
          'Undone by': linkTo(step.undone_by, 'Its rollback'),
          Step: <code>{step.id}</code>,
        }}
      />
    </Card>
  )
}

export function StepPage(loaded: LoadedStep) {
  const { step, run, effect, context } = loaded
  return (
    <Live version={loaded.version}>
      <Heading
        title={<Text value={titled(step.action)} />}
        above={{ href: runPath(run.id), label: `${titled(run.stream)} run ${shortRun(run.id)}` }}
        badges={[
          <StepStatus {...step} />,
          <Would would={step.would} />,
          <Progress step={step} />,
          effect && <Status of={effect} />,
        ]}
      >
        {step.undoes ? 'Ordered' : 'Proposed'} by <b>{step.proposer}</b>
        {step.user && ` for ${step.user}`}
        {step.replaces && [', then edited by ', <b>{editorsOf(loaded)}</b>]}
        {' · '}
        {step.status === 'pending' ? 'asked' : step.status} <When time={step.updated_at} />
        {step.expires_at && [' · expires ', <When time={step.expires_at} />]}
      </Heading>
      <Cause {...loaded} />
      <Observing {...loaded} />
      <Suspensions of={suspensionsOf(loaded).filter(({ member }) => member === step.proposer)} />
      <div class="columns">
        <div class="stack">
          <Request {...loaded} />
          <Voices {...loaded} />
          <Outcome step={step} />
          <Actions {...loaded} />
        </div>
        <div class="stack">
          <History {...loaded} />
          <RunSoFar {...loaded} />
          <Input context={context} />
          <Details step={step} />
        </div>
      </div>
    </Live>
  )
}
