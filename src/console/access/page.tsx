import type { Page } from '../../api/common'
import type { GrantView, HeldChange, PrincipalView } from '../../api/directory'
import { pathTo, principalPath, withQuery } from '../paths'
import { Action, Comment, Confirm } from '../ui/form'
import { Badge, Card, Heading, LinkButton, Status, Table, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { titled } from '../ui/words'
import { Changes } from './changes'
import { Grants } from './grants'

function StopSwitch() {
  const { tenant, isAdmin } = useViewer()
  const state = <Badge tone={tenant.stopped ? 'bad' : 'good'}>{tenant.stopped ? 'Stopped' : 'Agents may act'}</Badge>
  return (
    <Card title="Stop switch" aside={state}>
      <p class="muted">
        A stop refuses every new run and step in every stream. Results of running steps are still taken.
      </p>
      {isAdmin && tenant.stopped && (
        <Action
          label="Lift the stop"
          look="primary"
          action={pathTo('access', 'start')}
          hidden={{ seq: String(tenant.stop?.seq ?? '') }}
        />
      )}
      {isAdmin && !tenant.stopped && (
        <Confirm
          label="Stop every agent"
          warning="This holds until an admin lifts it."
          action={pathTo('access', 'stop')}
        >
          <Comment />
        </Confirm>
      )}
    </Card>
  )
}

const Principals = ({ items, cursor }: Page<PrincipalView>) => (
  <Card
    title="Principals"
    aside={useViewer().isAdmin && <LinkButton href={pathTo('access', 'new-principal')} label="Add a principal" />}
  >
    <Table
      rows={items}
      columns={{
        Principal: ({ id }) => <a href={principalPath(id)}>{id}</a>,
        Status: ({ status }) => <Status of={status} />,
        Kind: ({ kind }) => titled(kind),
        Roles: ({ roles }) => roles.join(', '),
        Added: ({ created_at }) => <When time={created_at} />,
      }}
    />
    {cursor && <a href={withQuery(pathTo('access'), { principals: cursor })}>More principals</a>}
  </Card>
)

function Own() {
  const { me } = useViewer()
  const approves = Object.keys(me.may.grant).length > 0
  return (
    <>
      <LinkButton href={principalPath(me.id)} label="Your roles and keys" />
      {approves && <LinkButton href={pathTo('slack')} label="Link Slack" />}
    </>
  )
}

interface Props {
  readonly changes: Page<HeldChange> | undefined
  readonly principals: Page<PrincipalView> | undefined
  readonly grants: Page<GrantView>
  readonly allGrants: boolean
}

export const AccessPage = ({ changes, principals, grants, allGrants }: Props) => (
  <>
    <Heading title="Access" actions={<Own />}>
      Who may act, and with what extra rights.
    </Heading>
    <div class="stack">
      {changes && changes.items.length > 0 && <Changes {...changes} />}
      <StopSwitch />
      <Grants {...grants} all={allGrants} />
      {principals && <Principals {...principals} />}
    </div>
  </>
)
