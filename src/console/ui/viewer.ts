import { createContext, useContext } from 'hono/jsx'
import type { Viewer } from '../context'

export const ViewerContext = createContext<Viewer | undefined>(undefined)

export function useViewer(): Viewer {
  const viewer = useContext(ViewerContext)
  if (!viewer) throw new Error('This component needs a signed-in page around it.')
  return viewer
}

/** A suspended person, or anyone while the tenant is stopped, can still reject and brake, and set nothing going. */
export function useMayStart(): boolean {
  const { me, tenant } = useViewer()
  return me.status === 'active' && !tenant.stopped
}
