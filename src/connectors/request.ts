import { type Bounds, withExchange } from './exchange'

/** What the operator lets outbound calls reach. */
export interface Network {
  allowLoopback: boolean
}

/** One request to a URL that a tenant chose, read to its end. Throws on any failure; a redirect is just a status. */
export function boundedFetch(
  url: string,
  init: RequestInit,
  bounds: Bounds,
): Promise<{ status: number; headers: Headers; text: string }> {
  return withExchange(bounds, async ({ fetch }) => {
    const reply = await fetch(url, init)
    // `text()` would log a warning on workerd for each reply whose type is not text.
    return { status: reply.status, headers: reply.headers, text: new TextDecoder().decode(await reply.arrayBuffer()) }
  })
}
