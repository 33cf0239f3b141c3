import { createContext, useContext } from 'hono/jsx'
import type { Problem } from '../../base/problem'
import type { Form } from '../context'

/** A form that was sent and did not go through. */
export interface Sent {
  /** The path that it was posted to. */
  readonly action: string
  readonly values: Form
  readonly problem?: Problem | undefined
}

/** The page's address, and the form that it is shown again for. */
export const PageContext = createContext<{ address: string; sent?: Sent | undefined }>({ address: '' })

/** Set within the one form that was sent, so that its fields refill themselves and no others do. */
export const SentContext = createContext<Sent | undefined>(undefined)

export const useSent = (): Sent | undefined => useContext(SentContext)
