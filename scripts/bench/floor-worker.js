// The least that any durable, signed decision costs here: one object call, one row, one signature for each decision.
import { DurableObject } from 'cloudflare:workers'
import { generateKeyPairSync, sign } from 'node:crypto'

export class Floor extends DurableObject {
  #key = generateKeyPairSync('ed25519').privateKey

  constructor(context, env) {
    super(context, env)
    context.storage.sql.exec('CREATE TABLE IF NOT EXISTS log (seq INTEGER PRIMARY KEY, entry TEXT)')
  }

  decide(body) {
    const items = JSON.parse(body).calls.map((call) => ({
      verdict: 'allow',
      sig: sign(null, Buffer.from(JSON.stringify(call)), this.#key).toString('base64url'),
    }))
    const reply = JSON.stringify({ items })
    this.ctx.storage.sql.exec('INSERT INTO log (entry) VALUES (?)', body + reply)
    return reply
  }
}

export default {
  fetch: async (request, env) => new Response(await env.FLOOR.getByName('floor').decide(await request.text())),
}
