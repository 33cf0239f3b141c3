import type { Page } from '../../api/common'
import type { KeyView, PrincipalView } from '../../api/directory'
import { principalPath, withQuery } from '../paths'
import { Confirm, Form, Input, Submit } from '../ui/form'
import { Card, Heading, LinkButton, Status, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'

export const KEY_LIFETIME_HINT = 'Such as 90d. Empty for no expiry.'

function Key({ view, ownerRevoked }: { view: KeyView; ownerRevoked: boolean }) {
  const { id, principal, environment, status, created_at, expires_at, rotated_at, slack } = view
  const { me, isAdmin } = useViewer()
  return (
    <li class="stack tight">
      <div class="row spread">
        <code>{id}</code>
        <Status of={status} />
      </div>
      <p class="muted small">
        Made <When time={created_at} />
        {slack && ` for the Slack user ${slack}`}
        {environment && ` for ${environment}`} · {expires_at ? ['expiry ', <When time={expires_at} />] : 'no expiry'}
        {rotated_at && [' · rotated ', <When time={rotated_at} />]}
      </p>
      {(status === 'active' || (rotated_at && !ownerRevoked)) &&
        (isAdmin || ((slack ? principal === me.id : id === me.key_id) && me.status === 'active')) && (
          <div class="row">
            {!rotated_at && !slack && (
              <Confirm
                label="Rotate"
                warning={
                  principal === me.id
                    ? 'A new key replaces this one, which works until you first use the new one.'
                    : 'A new key replaces this one, and sessions that used it end.'
                }
                action={principalPath(principal, 'keys', id, 'rotate')}
              >
                <Input label="Grace period" name="grace" hint="How long the old key still works, such as 1h." />
              </Confirm>
            )}
            <Confirm
              label="Revoke"
              warning="It stops at once, with the keys that it replaced or rotated into, and their sessions, waiting steps, approvals and grants."
              action={principalPath(principal, 'keys', id, 'revoke')}
            />
          </div>
        )}
    </li>
  )
}

export const Keys = ({ principal: { id, status }, keys }: { principal: PrincipalView; keys: Page<KeyView> }) => (
  <Card title="Keys">
    {keys.items.length === 0 && <p class="muted">None. It can still present a JWT from a trusted issuer.</p>}
    <ul class="list">
      {keys.items.map((view) => (
        <Key view={view} ownerRevoked={status === 'revoked'} />
      ))}
    </ul>
    {keys.cursor && <a href={withQuery(principalPath(id), { cursor: keys.cursor })}>More keys</a>}
    {useViewer().isAdmin && status !== 'revoked' && (
      <Form action={principalPath(id, 'keys')} class="stack divided">
        <div class="pair">
          <Input label="Environment" name="environment" hint="Optional. Rules can read it." />
          <Input label="Lifetime" name="ttl" hint={KEY_LIFETIME_HINT} />
        </div>
        <Submit>Make a new key</Submit>
      </Form>
    )}
  </Card>
)

export const NewKeyPage = ({ principal, secret }: { principal: string; secret: string }) => (
  <div class="stack wide narrow">
    <Heading title={`A new key for ${principal}`} />
    <div class="card stack">
      <p class="callout warn">Copy it now. It is not listed anywhere afterwards.</p>
      <code id="new-key" class="secret">
        {secret}
      </code>
      <div class="row">
        <button type="button" class="primary" data-copy="new-key" hidden>
          Copy
        </button>
        <LinkButton href={principalPath(principal)} label="Done" />
      </div>
    </div>
  </div>
)
