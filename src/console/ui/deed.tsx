import type { PropsWithChildren } from 'hono/jsx'
import { DAY } from '../../base/duration'
import { GUARD } from '../../receipts/format'
import { When } from './parts'
import { Text } from './text'
import { utc } from './words'

interface Props {
  readonly by: string
  readonly comment?: string | null | undefined
}

/** Who did something, and why. The children complete a sentence that starts with who. */
export const Did = ({ by, comment, children }: PropsWithChildren<Props>) => (
  <span>
    <b>{by === GUARD.principal ? 'The guard' : by}</b> {children}
    {comment && [
      ': ',
      <q>
        <Text value={comment} />
      </q>,
    ]}
  </span>
)

/** The same, with when. */
export const Deed = ({ at, children, ...who }: PropsWithChildren<Props & { readonly at: string }>) => (
  <Did {...who}>
    {children} {Date.now() - Date.parse(at) < DAY ? <When time={at} /> : `on ${utc(at)}`}
  </Did>
)
