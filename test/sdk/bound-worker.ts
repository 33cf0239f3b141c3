import { Interlock } from '../../src/sdk'

/** An application that reaches the guard over a service binding, in the way that the request names. */
export default {
  async fetch(request, { GUARD }) {
    const { key, way } = await request.json()
    const ways = { binding: GUARD, closure: (url, init) => GUARD.fetch(url, init), method: GUARD.fetch }
    const guard = new Interlock({ url: 'https://guard.invalid', key, fetch: ways[way] })
    const reply = guard.call('POST /v1/tenants', { body: { id: way } })
    return Response.json(await reply.catch((error) => ({ thrown: error.message })))
  },
}
