import { checkPolicy } from '../../../src/authoring/check'

export default {
  fetch: async (request) => Response.json((await request.json()).map((source) => checkPolicy(source).findings)),
}
