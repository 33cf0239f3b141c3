import type { Page } from '../../api/common'
import type { KeyView, PrincipalView } from '../../api/directory'
import type { Problem } from '../../base/problem'
import type { Form as Values } from '../context'
import { pathTo, principalPath } from '../paths'
import { isBlank } from '../runs/parts'
import { Deed } from '../ui/deed'
import { Action, Checkbox, Comment, Confirm, Form, Input, Refusal, Select, Submit } from '../ui/form'
import { Callout, Card, Heading, Status, When } from '../ui/parts'
import { Value } from '../ui/text'
import { useViewer } from '../ui/viewer'
import { titled } from '../ui/words'
import { KEY_LIFETIME_HINT, Keys } from './keys'

const ACCESS = { href: pathTo('access'), label: 'Access' }

/** `known` is what the active policy declares. */
const Roles = ({ label, values, known }: { label: string; values: Values; known: readonly string[] }) => (
  <>
    <Input label={label} name="roles" values={values} hint={`Separated by commas, from: ${known.join(', ')}.`} />
    <Checkbox name="undeclared" values={values}>
      Accept a role that the active policy does not name
    </Checkbox>
  </>
)

export const Suspend = ({ id }: { id: string }) => (
  <Confirm
    label="Suspend"
    warning={`${id} can start nothing, in any stream, until an admin restores it.`}
    action={principalPath(id, 'suspend')}
  >
    <Comment />
  </Confirm>
)

const Standing = ({ principal: { id, status, suspension } }: { principal: PrincipalView }) => (
  <>
    {status === 'active' ? (
      <Suspend id={id} />
    ) : (
      <Action
        label="Restore"
        look="primary"
        action={principalPath(id, 'restore')}
        hidden={{ seq: String(suspension?.seq ?? '') }}
      />
    )}
    <Confirm
      label="Revoke for good"
      warning={`${id} and all its keys stop working. This cannot be undone.`}
      action={principalPath(id, 'revoke')}
    />
  </>
)

interface Props {
  readonly principal: PrincipalView
  readonly keys: Page<KeyView>
  readonly known: readonly string[]
}

export function PrincipalPage({ principal, keys, known }: Props) {
  const { id, kind, status, suspension, roles_until, attributes, created_at } = principal
  const manages = useViewer().isAdmin && status !== 'revoked'
  const roles = principal.roles.join(', ')
  return (
    <>
      <Heading
        title={id}
        above={ACCESS}
        badges={<Status of={status} />}
        actions={manages && <Standing principal={principal} />}
      >
        {titled(kind)} · added <When time={created_at} />
      </Heading>
      {suspension && (
        <Callout tone="warn" title="Suspended">
          <Deed {...suspension}>suspended {id}</Deed>
        </Callout>
      )}
      <div class="columns">
        <Keys principal={principal} keys={keys} />
        <div class="stack">
          <Card title="Roles">
            {roles_until && (
              <p class="muted small">
                They come from the company’s groups, and lapse <When time={roles_until} /> without a new sign-in.
              </p>
            )}
            {manages && !roles_until ? (
              <Form action={principalPath(id, 'roles')} hidden={{ held: roles }}>
                <Roles label="Roles that it holds" values={{ roles }} known={known} />
                <Submit>Save the roles</Submit>
              </Form>
            ) : (
              <p>{roles || 'None'}</p>
            )}
          </Card>
          {!isBlank(attributes) && (
            <Card title="Attributes">
              <Value value={attributes} />
            </Card>
          )}
        </div>
      </div>
    </>
  )
}

const KINDS = [
  ['agent', 'Agent: proposes actions'],
  ['service', 'Service: opens runs, performs or verifies'],
  ['human', 'Human: approves, supervises or audits'],
] as const

export const NewPrincipalPage = ({
  values,
  known,
  problem,
}: {
  values: Values
  known: Props['known']
  problem?: Problem
}) => (
  <div class="stack wide narrow">
    <Heading title="Add a principal" above={ACCESS} />
    <Form action={pathTo('access', 'new-principal')} class="card stack">
      <Refusal problem={problem} />
      <Input label="Id" name="id" values={values} required />
      <Select label="Kind" name="kind" values={values} options={KINDS} />
      <Roles label="Roles" values={values} known={known} />
      <Input label="Its key’s lifetime" name="ttl" values={values} hint={KEY_LIFETIME_HINT} />
      <Checkbox name="keyless" values={values}>
        Make no key: it will present a JWT
      </Checkbox>
      <Submit look="primary">Add the principal</Submit>
    </Form>
  </div>
)
