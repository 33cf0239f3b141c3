import { type PropsWithChildren, useContext } from 'hono/jsx'
import { Callout } from './parts'
import { PageContext } from './sent'

interface Props {
  /** Sent back with each refresh, so that the server can say at little cost that nothing has changed. */
  readonly version?: string
  /** Its rows stay where they are, and new ones go to the end. */
  readonly list?: boolean
}

/** The part of a page that the script keeps current. */
export const Live = ({ version = '1', list, children }: PropsWithChildren<Props>) => (
  <>
    <div class="stack wide" data-live={useContext(PageContext).address} data-version={version} data-list={list && ''}>
      {children}
    </div>
    <div data-stale hidden role="alert">
      <Callout tone="warn" title="This page may be out of date">
        The guard cannot be reached, or your session has ended. Trying again.
      </Callout>
    </div>
  </>
)
