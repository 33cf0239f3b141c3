import { expect } from 'vitest'

/** As much of a browser as the console needs: it keeps cookies, follows nothing, and posts forms. */
export function browserAt(url: string) {
  const cookies = new Map<string, string>()

  async function request(path: string, form?: Record<string, string>, headers = {}) {
    const reply = await fetch(`${url}/console${path}`, {
      method: form ? 'POST' : 'GET',
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; '), ...headers },
      body: form && new URLSearchParams(form),
    })
    for (const line of reply.headers.getSetCookie()) cookies.set(...(line.split(';')[0].split('=') as [string, string]))
    const { status } = reply
    return { status, headers: reply.headers, location: reply.headers.get('location'), html: await reply.text() }
  }

  const formToken = async () => /name="csrf" value="(\w+)"/.exec((await request('')).html)[1]

  return {
    cookies,
    request,
    formToken,
    submit: async (path: string, form = {}) => request(path, { csrf: await formToken(), ...form }),
  }
}

export async function signedIn(url: string, { key }: { key?: string }) {
  const browser = browserAt(url)
  expect((await browser.request('/sign-in', { credential: key })).status).toBe(303)
  return browser
}

const ENTITIES = { '&quot;': '"', '&#39;': "'", '&lt;': '<', '&gt;': '>', '&amp;': '&' }
export const decoded = (html: string) => html.replace(/&#?\w+;/g, (entity) => ENTITIES[entity])
/** What a person reads on a page. */
export const textOf = ({ html }) =>
  decoded(html.replace(/<\/?(b|bdi|a|time|span)\b[^>]*>/g, '').replace(/<[^>]+>/g, ' ')).replace(/\s+/g, ' ')

/** What a browser would send for the page's last form. */
export function formIn({ html }) {
  const form = html.slice(html.lastIndexOf('<form'))
  const inputs = form.matchAll(/<input[^>]* name="([^"]+)"(?: value="([^"]*)")?/g)
  const areas = form.matchAll(/<textarea name="([^"]+)"[^>]*>\n([^<]*)/g)
  return Object.fromEntries(
    [...inputs, ...areas].map(([, name, value = '']) => [name, decoded(value).replaceAll('\n', '\r\n')]),
  )
}
