import { execute } from '../../src/connectors/execute'
import { boundedFetch } from '../../src/connectors/request'
import { sendWebhook } from '../../src/connectors/webhook'

const connectors = { execute, boundedFetch, sendWebhook }

export default {
  async fetch(request) {
    const { name, args } = await request.json()
    return Response.json((await connectors[name](...args).catch((error) => ({ thrown: error.message }))) ?? null)
  },
}
