import type { PropsWithChildren } from 'hono/jsx'
import { DAY } from '../../base/duration'
import { GUARD } from '../../receipts/format'
import { When } from './parts'
import { Text } from './text'
import { utc } from './words'

interface Props {
  readonly by: string
  readonly at: string
  readonly comment?: string | null | undefined
}

/** Who did something, when and why. The children complete a sentence that starts with who. */
export const Deed = ({ by, at, comment, children }: PropsWithChildren<Props>) => (
  <span>
    <b>{by === GUARD.principal ? 'The guard' : by}</b> {children}{' '}
    {Date.now() - Date.parse(at) < DAY ? <When time={at} /> : `on ${utc(at)}`}
    {comment && [
      ': ',
      <q>
        <Text value={comment} />
      </q>,
    ]}
  </span>
)
