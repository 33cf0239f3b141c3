import { execute } from '../../src/connectors/execute'
import { boundedFetch } from '../../src/connectors/request'
import { sendWebhook } from '../../src/connectors/webhook'

const executeWith = ({ secret, ...execution }, network) =>
  execute(execution, { ...network, secret: async () => secret, brake: async () => undefined })
const connectors = { execute: executeWith, boundedFetch, sendWebhook }

export default {
  async fetch(request) {
    const { name, args } = await request.json()
    return Response.json((await connectors[name](...args).catch((error) => ({ thrown: error.message }))) ?? null)
  },
}
