import { isUrl } from './url'

/** Suffixes that are reserved, or by custom private, and so never name a public host. */
const PRIVATE_SUFFIX =
  /\.(?:localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|test|invalid|example|onion|alt|svc|consul)$/

/** Two or more labels, the last starting with a letter. No spelling of an IP address fits, nor a trailing dot. */
const DNS_NAME = /^(?=.{1,253}$)(?:[a-z\d_-]{1,63}\.)+[a-z][a-z\d-]{1,62}$/

export const isLoopback = (hostname: string): boolean => /^(?:localhost|\[::1\]|127(?:\.\d+){3})$/.test(hostname)

/**
 * Why the guard will not call a URL that a tenant chose, or undefined if it will. It judges the parsed host, which
 * is what `fetch` connects to. A public name that resolves to a private address is left to the platform's network.
 */
export function urlProblem(url: string, allowLoopback: boolean): string | undefined {
  if (!isUrl(url)) return 'The URL cannot be read. Write it as https://host/path.'
  const { protocol, username, password, hostname } = new URL(url)
  if (username || password) return 'The URL holds credentials. Store them as a secret instead.'
  if (isLoopback(hostname) && (protocol === 'http:' || protocol === 'https:')) {
    return allowLoopback ? undefined : 'The URL must be a public https:// name. Only a local guard calls loopback.'
  }
  if (protocol !== 'https:') return 'The URL must start with https://.'
  if (!DNS_NAME.test(hostname)) {
    return 'The URL must have a public name such as api.example.com: no IP address, single label or trailing dot.'
  }
  if (PRIVATE_SUFFIX.test(hostname)) return `The URL must have a public name, and ${hostname} is a private one.`
  return undefined
}
