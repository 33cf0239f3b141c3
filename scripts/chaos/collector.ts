import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import { text } from 'node:stream/consumers'
import type { Receipt } from '../../src/api/receipts'
import { seeded, type Witness } from './workload'

interface Logs {
  resourceLogs: { scopeLogs: { logRecords: { body: { stringValue: string } }[] }[] }[]
}

/** An OTLP collector that refuses a sixth of its requests, and drops the connection of another sixth. */
export async function startCollector(witness: Witness, seed: string): Promise<Server> {
  const draw = seeded(`${seed}/collector`)
  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => undefined)
    const fate = draw(6)
    if (sent === undefined || fate === 0) return void response.writeHead(503).end()
    if (fate === 1) return void request.socket.destroy()
    const records = (JSON.parse(sent) as Logs).resourceLogs.flatMap(({ scopeLogs }) =>
      scopeLogs.flatMap(({ logRecords }) => logRecords),
    )
    witness.exported.push(...records.map(({ body }): Receipt => JSON.parse(body.stringValue)))
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server
}
