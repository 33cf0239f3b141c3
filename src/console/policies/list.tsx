import type { Page } from '../../api/common'
import type { PolicySummary } from '../../api/directory'
import { pathTo, withQuery } from '../paths'
import { Empty, Heading, LinkButton, Status, Table, When } from '../ui/parts'
import { useViewer } from '../ui/viewer'
import { shortHash } from '../ui/words'

export const PoliciesPage = ({ items, cursor }: Page<PolicySummary>) => (
  <>
    <Heading
      title="Policies"
      actions={useViewer().isAdmin && <LinkButton href={pathTo('policies', 'new')} label="Submit a policy" primary />}
    >
      A version takes effect only when a person activates it.
    </Heading>
    <div class="card">
      {items.length > 0 ? (
        <Table
          rows={items}
          columns={{
            Version: ({ hash, version }) => <a href={pathTo('policies', hash)}>Version {version}</a>,
            Status: ({ active }) => <Status of={active ? 'active' : 'inactive'} />,
            Hash: ({ hash }) => <code>{shortHash(hash)}</code>,
            Author: ({ author }) => author,
            Submitted: ({ submitted_at }) => <When time={submitted_at} />,
          }}
        />
      ) : (
        <Empty title="No policy yet">Until one is active, no run can open.</Empty>
      )}
    </div>
    <div class="row">
      {cursor && <LinkButton href={withQuery(pathTo('policies'), { cursor })} label="Older versions" />}
    </div>
  </>
)
