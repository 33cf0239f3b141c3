import { checkPolicy } from '../../../src/policy/check'

export default {
  fetch: async (request) => Response.json((await request.json()).map((source) => checkPolicy(source).findings)),
}
