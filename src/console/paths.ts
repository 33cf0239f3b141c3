import { isUrl } from '../base/url'

export const HOME = '/console'

type Query = Readonly<Record<string, string | number | null | undefined>>

/** A console address. Each part is one segment, whatever it holds. */
export const pathTo = (...parts: string[]): string => [HOME, ...parts.map(encodeURIComponent)].join('/')

export const runPath = (run: string, ...rest: string[]): string => pathTo('runs', run, ...rest)

export const stepPath = ({ run, id }: { run: string; id: string }, ...rest: string[]): string =>
  runPath(run, 'steps', id, ...rest)

export const principalPath = (id: string, ...rest: string[]): string => pathTo('access', 'principals', id, ...rest)

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []))
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path
}

/** Where to send someone back to: a page of this console, whatever they asked for. */
export function returnPath(wanted: string | undefined, origin: string): string {
  if (!wanted || !isUrl(wanted, origin)) return HOME
  const url = new URL(wanted, origin)
  const isOurs = url.origin === origin && `${url.pathname}/`.startsWith(`${HOME}/`)
  return isOurs ? url.pathname + url.search : HOME
}
