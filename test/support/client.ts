import assert from 'node:assert/strict'

type HeaderMap = Record<string, string>

/** Calls the API as the holder of `key`, or with no credential. A string body is sent as it stands, as YAML. */
export function apiClient(url: string, key?: string, always: HeaderMap = {}) {
  async function attempt(method: string, path: string, body?: unknown, headers: HeaderMap = {}) {
    const raw = typeof body === 'string'
    const reply = await fetch(url + path, {
      method,
      headers: {
        ...(key !== undefined && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { 'content-type': raw ? 'application/yaml' : 'application/json' }),
        ...always,
        ...headers,
      },
      body: raw ? body : JSON.stringify(body),
    })
    const text = await reply.text()
    const isJson = /[/+]json\b/.test(reply.headers.get('content-type') ?? '')
    return { status: reply.status, headers: reply.headers, body: text && isJson ? JSON.parse(text) : text || null }
  }

  async function succeed(method: string, path: string, body: unknown, headers?: HeaderMap) {
    const reply = await attempt(method, path, body, headers)
    if (reply.status >= 300) assert.fail(`${method} ${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`)
    return reply.body
  }

  return {
    key,
    /** Gives the status, headers and body, whatever they are. The other methods assert success and give the body. */
    try: attempt,
    get: (path: string, headers?: HeaderMap) => succeed('GET', path, undefined, headers),
    post: (path: string, body: unknown = {}, headers?: HeaderMap) => succeed('POST', path, body, headers),
    put: (path: string, body: unknown = {}, headers?: HeaderMap) => succeed('PUT', path, body, headers),
    patch: (path: string, body: unknown = {}, headers?: HeaderMap) => succeed('PATCH', path, body, headers),
    delete: (path: string, headers?: HeaderMap) => succeed('DELETE', path, undefined, headers),
    /** The same caller at another address, such as the second Worker instance's. */
    at: (otherUrl: string) => apiClient(otherUrl, key, always),
  }
}

export type Client = ReturnType<typeof apiClient>
