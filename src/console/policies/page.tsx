import type { PolicySummary, PolicyView } from '../../api/directory'
import type { PolicyDiff } from '../../api/policy-diff'
import type { Problem } from '../../base/problem'
import { budgetsOf } from '../../policy/contract'
import type { ContractDocument, PolicyDocument, StreamDocument } from '../../policy/format'
import { pathTo, withQuery } from '../paths'
import { Checkbox, Form, Refusal, Submit } from '../ui/form'
import { Badge, Card, Facts, Heading, LinkButton, Status, Table, When } from '../ui/parts'
import { Text } from '../ui/text'
import { useViewer } from '../ui/viewer'
import { counted, titled } from '../ui/words'
import { Changes } from './changes'
import { Findings } from './findings'
import { Phases } from './phases'

export interface LoadedPolicy {
  readonly policy: PolicyView
  /** What `diff` compares it with. */
  readonly base?: PolicySummary
  readonly diff?: PolicyDiff
  /** For someone who may activate it: how many runs are live, and the limits that those would not honour. */
  readonly halting?: { readonly runs: number; readonly limits: readonly string[] } | undefined
}

function performer({ executor = 'self' }: ContractDocument): string {
  if (executor === 'self') return 'The agent'
  return 'role' in executor ? executor.role : 'The guard'
}

function Stream({ name, stream }: { name: string; stream: StreamDocument }) {
  const { description, phases, contracts, containment } = stream
  function asks({ ask, effect, require = [] }: ContractDocument, action: string): string {
    if (ask || (containment && effect !== 'read')) return 'Always'
    const rules = [...(stream.require ?? []), ...require, ...budgetsOf(stream, action)].filter(
      (rule) => rule.else === 'ask',
    )
    return rules.map(({ id }) => id).join(', ') || 'Never'
  }
  return (
    <Card title={titled(name)} aside={stream.mode === 'observe' && <Badge tone="warn">Only observes</Badge>}>
      {description && (
        <p class="muted">
          <Text value={description} />
        </p>
      )}
      {phases && <Phases stream={name} phases={phases} contracts={contracts} />}
      <Table
        rows={Object.entries(contracts)}
        columns={{
          Action: ([action]) => action,
          Effect: ([, { effect }]) => <Status of={effect} />,
          'Performed by': ([, contract]) => performer(contract),
          Asks: ([action, contract]) => asks(contract, action),
        }}
      />
    </Card>
  )
}

function Activation({ policy, diff, halting }: LoadedPolicy) {
  const { tenant, me } = useViewer()
  if (!halting) return null
  const live = `${counted(halting.runs, 'run')} live now`
  const lost = diff?.lost ?? []
  const loosened = diff?.counts.loosened ?? 0
  return (
    <Card title="Activation">
      {tenant.second_human && policy.author === me.id ? (
        <p class="muted">You submitted this version, so another admin must activate it.</p>
      ) : (
        <Form action={pathTo('policies', policy.hash, 'activate')} hidden={{ replaces: tenant.policy ?? '' }}>
          {loosened > 0 && <p class="callout warn">It loosens {counted(loosened, 'thing')}. Read the changes first.</p>}
          {lost.map((sentence) => (
            <p class="callout warn">
              <Text value={sentence} />
            </p>
          ))}
          {lost.length > 0 && <Checkbox name="forget">Forget this history</Checkbox>}
          {halting.limits.length > 0 ? (
            <p class="callout warn">
              Open runs would not honour {halting.limits.join(', ')}, so this can be activated only by halting them.
            </p>
          ) : (
            <p class="muted">New runs will open with it. Open runs keep the policy that they started with.</p>
          )}
          <Checkbox name="halt">Halt the open runs: {live}</Checkbox>
          <Submit look="primary">Activate version {policy.version}</Submit>
        </Form>
      )}
    </Card>
  )
}

export function PolicyPage({ problem, ...loaded }: LoadedPolicy & { problem?: Problem }) {
  const { policy, base, diff } = loaded
  const { streams } = policy.document as unknown as PolicyDocument
  return (
    <>
      <Heading
        title={`Version ${policy.version}`}
        above={{ href: pathTo('policies'), label: 'Policies' }}
        badges={<Status of={policy.active ? 'active' : 'inactive'} />}
        actions={
          useViewer().isAdmin && (
            <LinkButton
              href={withQuery(pathTo('policies', 'new'), { from: policy.hash })}
              label="Edit from this version"
            />
          )
        }
      >
        Submitted by <b>{policy.author}</b> <When time={policy.submitted_at} />
      </Heading>
      <Refusal problem={problem} />
      <div class="columns">
        <div class="stack">
          {base && diff && (
            <Changes title={`Changes from ${base.active ? 'the active ' : ''}version ${base.version}`} diff={diff} />
          )}
          {Object.entries(streams).map(([name, stream]) => (
            <Stream name={name} stream={stream} />
          ))}
          <details class="card">
            <summary>Source</summary>
            <pre>
              <Text value={policy.source.replaceAll('\r\n', '\n')} />
            </pre>
          </details>
        </div>
        <div class="stack">
          <Card title="Findings">
            {policy.findings.length > 0 ? (
              <Findings of={policy.findings} source={policy.source} />
            ) : (
              <p class="muted">The checks found nothing.</p>
            )}
          </Card>
          <Activation {...loaded} />
          <Card title="Details">
            <Facts of={{ Hash: <code>{policy.hash}</code> }} />
          </Card>
        </div>
      </div>
    </>
  )
}
