import type { Page } from '../../api/common'
import type { HeldChange, Intent } from '../../api/directory'
import type { Json } from '../../base/json'
import { pathTo, withQuery } from '../paths'
import { Action, Confirm } from '../ui/form'
import { Card, When } from '../ui/parts'
import { Value } from '../ui/text'
import { useViewer } from '../ui/viewer'

const TITLES: Readonly<Record<Intent['type'], string>> = {
  'principal.created': 'Add a principal',
  'principal.updated': 'Replace roles or attributes',
  'principal.restored': 'Lift a suspension',
  'key.created': 'Make a key',
  'key.rotated': 'Rotate a key',
  'issuer.trusted': 'Trust an issuer',
  'tenant.updated': 'Stop needing a second human',
}

function Change({ held: { id, author, intent, created_at, alone_at } }: { held: HeldChange }) {
  const { me, isAdmin } = useViewer()
  const { type, terms, ...target } = intent
  const own = author === me.id
  const mayApprove = !own || (alone_at !== null && Date.parse(alone_at) <= Date.now())
  return (
    <li class="stack tight">
      <strong>{TITLES[type]}</strong>
      <p class="muted small">
        Asked for by {author} <When time={created_at} /> · <code>{id}</code>
      </p>
      <Value value={{ ...target, ...terms } as Json} />
      {isAdmin && (
        <div class="row">
          {mayApprove && (
            <Confirm
              label="Approve"
              warning="The change is made at once. If it makes a key, you are shown it, to hand to its holder."
              action={pathTo('access', 'changes', id, 'approve')}
            />
          )}
          <Action label={own ? 'Withdraw' : 'Reject'} action={pathTo('access', 'changes', id, 'reject')} />
        </div>
      )}
    </li>
  )
}

export const Changes = ({ items, cursor }: Page<HeldChange>) => (
  <Card title="Waiting for a second admin">
    <ul class="list">
      {items.map((held) => (
        <Change held={held} />
      ))}
    </ul>
    {cursor && <a href={withQuery(pathTo('access'), { changes: cursor })}>More changes</a>}
  </Card>
)
