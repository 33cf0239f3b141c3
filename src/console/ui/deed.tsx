import type { PropsWithChildren } from 'hono/jsx'
import { GUARD } from '../../receipts/format'
import { When } from './parts'
import { Text } from './text'

interface Props {
  readonly by: string
  readonly at: string
  readonly comment?: string | null | undefined
}

/** Who did something, when and why. The children complete a sentence that starts with who. */
export const Deed = ({ by, at, comment, children }: PropsWithChildren<Props>) => (
  <span>
    <b>{by === GUARD.principal ? 'The guard' : by}</b> {children} <When time={at} />
    {comment && [
      ': ',
      <q>
        <Text value={comment} />
      </q>,
    ]}
  </span>
)
