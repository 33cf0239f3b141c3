import type { Json } from '../../base/json'
import { parseRunId } from '../../engine/ids'
import { pathTo, runPath, withQuery } from '../paths'
import { Comment, Confirm, Form } from '../ui/form'
import { Live } from '../ui/live'
import { Badge, Card, Facts, Heading, LinkButton, When } from '../ui/parts'
import { Value } from '../ui/text'
import { useMayStart, useViewer } from '../ui/viewer'
import { AgentWords, PastedWords, UserWords } from '../ui/voices'
import { counted, shortRun, titled, utc } from '../ui/words'
import { Chain, Checklist } from './assurance'
import { RunFlow, RunLink } from './flow'
import type { History } from './history'
import type { LoadedRun } from './load'
import { Input, RunStatus } from './parts'
import { Cause, Observing, Stops, Suspensions, suspensionsOf } from './standing'
import { Timeline } from './timeline'

function Brakes({ run, may }: LoadedRun) {
  const mayStart = useMayStart()
  if (run.ended_at) return null
  return (
    <>
      {run.status === 'open' && may.pause && (
        <Confirm
          label="Pause"
          warning="Nothing new starts until a supervisor resumes it."
          action={runPath(run.id, 'pause')}
        >
          <Comment />
        </Confirm>
      )}
      {run.status === 'paused' && may.supervise && mayStart && (
        <Confirm
          label="Resume"
          look="primary"
          warning={`It goes on, and decides ${counted(run.queued, 'queued proposal')}.`}
          action={runPath(run.id, 'resume')}
        >
          <Comment />
        </Confirm>
      )}
      {may.halt && (
        <Confirm
          label="Halt"
          warning="The run ends for good. Waiting steps are cancelled, and running ones become unknown."
          action={runPath(run.id, 'halt')}
        >
          <Comment />
        </Confirm>
      )}
    </>
  )
}

const Lesson = ({ run, lesson }: { run: string; lesson: Json }) => (
  <Card title="A lesson to review">
    <p class="muted">If you accept it, every later run of this stream starts with it.</p>
    <AgentWords>
      <Value value={lesson} />
    </AgentWords>
    <Form action={runPath(run, 'lesson')}>
      <Comment />
      <div class="row decision">
        <button type="submit" name="decision" value="approve" class="primary">
          Accept
        </button>
        <button type="submit" name="decision" value="reject">
          Reject
        </button>
      </div>
    </Form>
  </Card>
)

function Details({ run, may }: LoadedRun) {
  const version = `Version ${parseRunId(run.id)?.policyVersion}`
  return (
    <Card title="Details">
      <Facts
        of={{
          Phase: run.phase,
          Members: run.members.join(', '),
          Parent: run.parent && <RunLink id={run.parent} may={may} />,
          Children: run.children?.flatMap((id, index) => [index > 0 && ', ', <RunLink id={id} may={may} />]),
          'Limited to': run.actions && (run.actions.join(', ') || 'No action'),
          Policy: useViewer().audits ? <a href={pathTo('policies', run.policy)}>{version}</a> : version,
          Opened: utc(run.opened_at),
          Ended: run.ended_at && utc(run.ended_at),
          Expires: run.expires_at && <When time={run.expires_at} />,
          Queued: run.queued > 0 && counted(run.queued, 'proposal'),
          Dropped: run.dropped > 0 && counted(run.dropped, 'proposal'),
          Run: <code>{run.id}</code>,
        }}
      />
    </Card>
  )
}

export function RunPage({ history, lesson, ...loaded }: LoadedRun & { history: History; lesson: Json | undefined }) {
  const { run, context } = loaded
  const mayStart = useMayStart()
  const { page, more, hasPayloads, entries } = history
  const erased = useViewer().audits
    ? 'Its arguments and results were erased, or never kept. The receipts remain.'
    : 'Once a run has ended, only auditors and admins read its arguments and results.'
  return (
    <Live version={loaded.version}>
      <Heading
        title={`${titled(run.stream)} run ${shortRun(run.id)}`}
        above={{ href: pathTo('runs'), label: 'Runs' }}
        badges={[<RunStatus run={run} />, run.tainted && <Badge tone="warn">Tainted</Badge>]}
        actions={<Brakes {...loaded} />}
      >
        Opened by <b>{run.opener}</b> <When time={run.opened_at} /> · {counted(run.steps, 'step')}
      </Heading>
      <Cause {...loaded} moments={history.brakes} />
      <Observing {...loaded} />
      <Suspensions of={suspensionsOf(loaded)} />
      <div class="columns">
        <div class="stack">
          {lesson !== undefined && mayStart && <Lesson run={run.id} lesson={lesson} />}
          <Card title="Timeline" aside={<span class="muted small">Times are UTC</span>}>
            {!hasPayloads && run.ended_at && <p class="muted small">{erased}</p>}
            {!hasPayloads && context && context.messages.length > 0 && <UserWords messages={context.messages} />}
            {!hasPayloads && context && <PastedWords texts={context.pasted} />}
            <Timeline entries={entries} />
            <div class="row">
              {page > 1 && <LinkButton href={withQuery(runPath(run.id), { page: page - 1 })} label="Earlier" />}
              {more && <LinkButton href={withQuery(runPath(run.id), { page: page + 1 })} label="Later" />}
            </div>
          </Card>
        </div>
        <div class="stack">
          <RunFlow {...loaded} />
          <Stops {...loaded} />
          <Checklist {...loaded} history={history} />
          <Chain {...loaded} history={history} />
          {!hasPayloads && <Input context={context} />}
          <Details {...loaded} />
        </div>
      </div>
    </Live>
  )
}
