import type { Page } from '../../api/common'
import type { GrantView } from '../../api/directory'
import type { Problem } from '../../base/problem'
import type { Form as Values } from '../context'
import { pathTo, withQuery } from '../paths'
import { Action, Form, Input, Refusal, Select, Submit } from '../ui/form'
import { isPlain } from '../ui/hidden'
import { Card, Heading, LinkButton, Status, Table } from '../ui/parts'
import { Text } from '../ui/text'
import { useViewer } from '../ui/viewer'
import { grouped, span, titled, utc } from '../ui/words'

const Covers = ({ grant: { actions, resource, stream } }: { grant: GrantView }) => (
  <div>
    {actions.join(', ')} on <Text value={resource} />
    <p class="muted small">in {stream}</p>
  </div>
)

const Purpose = ({ grant: { purpose, ticket, issuer } }: { grant: GrantView }) => (
  <div>
    <Text value={purpose} />
    <p class="muted small">
      from {issuer}
      {ticket && [' · ', <Text value={ticket} />]}
    </p>
  </div>
)

const TimeLeft = ({ grant: { status, expires_at } }: { grant: GrantView }) =>
  status === 'active' ? (
    <time datetime={expires_at} title={utc(expires_at)}>
      {span(Date.parse(expires_at) - Date.now())}
    </time>
  ) : (
    <Status of={status} />
  )

function usesLeft({ uses, used, partitioned }: GrantView): string {
  if (partitioned) return `${grouped(uses)} for each partition value; ${grouped(used)} used in all`
  return `${grouped(Math.max(0, uses - used))} of ${grouped(uses)}`
}

export function Grants({ items, cursor, all }: Page<GrantView> & { all: boolean }) {
  const show = all ? 'all' : undefined
  const { me, isAdmin } = useViewer()
  // A spent or lapsed grant can come back, as when a step that used it fails.
  const mayRevoke = ({ stream, actions, status }: GrantView): boolean =>
    !['expired', 'revoked'].includes(status) &&
    (isAdmin || actions.some((action) => me.may.grant[stream]?.includes(action)))
  return (
    <Card
      title="Grants"
      aside={
        Object.keys(me.may.grant).length > 0 && (
          <LinkButton href={pathTo('access', 'new-grant')} label="Issue a grant" />
        )
      }
    >
      {items.length === 0 ? (
        <p class="muted">
          None{all ? ' yet' : ' is live'}. A grant widens one principal’s rights for a time and a number of uses.
        </p>
      ) : (
        <Table
          rows={items}
          columns={{
            Holder: ({ principal }) => principal,
            Covers: (grant) => <Covers grant={grant} />,
            Purpose: (grant) => <Purpose grant={grant} />,
            'Time left': (grant) => <TimeLeft grant={grant} />,
            'Uses left': usesLeft,
            Manage: (grant) =>
              mayRevoke(grant) && <Action label="Revoke" action={pathTo('access', 'grants', grant.id, 'revoke')} />,
          }}
        />
      )}
      <div class="row">
        <a href={withQuery(pathTo('access'), { show: all ? undefined : 'all' })}>
          {all ? 'Show only live grants' : 'Show past grants too'}
        </a>
        {cursor && <a href={withQuery(pathTo('access'), { show, grants: cursor })}>More grants</a>}
      </div>
    </Card>
  )
}

export function NewGrantPage({ values, problem }: { values: Values; problem?: Problem }) {
  const { grant } = useViewer().me.may
  const actions = [...new Set(Object.values(grant).flat())]
  const streams = Object.keys(grant).map((name) => [name, titled(name)] as const)
  const { resource = '' } = values
  return (
    <div class="stack wide narrow">
      <Heading title="Issue a grant" above={{ href: pathTo('access'), label: 'Access' }}>
        You must be an approver of the actions that it covers.
      </Heading>
      <Form action={pathTo('access', 'new-grant')} class="card stack">
        <Refusal problem={problem} />
        <div class="pair">
          <Input label="Principal" name="principal" values={values} required />
          <Select label="Stream" name="stream" values={values} options={streams} />
        </div>
        <Input
          label="Actions"
          name="actions"
          values={values}
          hint={`Separated by commas, such as ${actions.slice(0, 8).join(', ')}.`}
          required
        />
        {/* An agent's args can fill this field in, by way of a denied step's resource. */}
        {(resource.includes('*') || !isPlain(resource)) && (
          <p class="callout warn">
            Check the resource. It is a wildcard, or holds hidden characters: <Text value={resource} />
          </p>
        )}
        <Input label="Resource" name="resource" values={values} hint="Exact, or a prefix that ends in *." required />
        <div class="pair">
          <Input label="Lasts" name="ttl" values={values} hint="Such as 30m or 2h." required />
          <Input label="Uses" name="uses" values={values} required />
        </div>
        <Input label="Purpose" name="purpose" values={values} required />
        <Input label="Ticket" name="ticket" values={values} hint="Some streams require one." />
        <Submit look="primary">Issue the grant</Submit>
      </Form>
    </div>
  )
}
