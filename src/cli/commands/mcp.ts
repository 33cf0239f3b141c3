import { once } from 'node:events'
import { parseJson } from '../../base/json'
import { Interlock } from '../../sdk'
import { defineCommand } from '../command'
import { CONNECTION_OPTIONS, connectionFrom } from '../connection'
import { openBridge } from '../mcp-bridge'
import { printLines } from '../terminal'

export default defineCommand({
  summary: 'Open a run and serve its tools over stdio, for MCP clients that take only a command',
  options: {
    stream: {
      type: 'string',
      value: 'NAME',
      required: true,
      help: 'The stream. INTERLOCK_OPENER_KEY, if set, opens it',
    },
    input: { type: 'string', value: 'JSON', help: "The run's input" },
    renew: { type: 'boolean', help: 'Open a new run after one completes or expires' },
    ...CONNECTION_OPTIONS,
  },

  async run(options) {
    const connection = connectionFrom(options)
    const agent = new Interlock(connection)
    const opener = new Interlock({ ...connection, key: process.env.INTERLOCK_OPENER_KEY || connection.key })
    const input = options.input === undefined ? undefined : parseJson(options.input)
    const { id } = await agent.call('GET /v1/me')
    const bridge = await openBridge({
      opener,
      agent,
      opening: { stream: options.stream, input, participants: [id] },
      renew: options.renew === true,
      // Standard output carries the protocol.
      onOpen: (run) => printLines([`Opened ${run}`], process.stderr),
    })

    const stopped = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')])
    const [{ serveStdio }, { toolServer }] = await Promise.all([
      import('@modelcontextprotocol/server/stdio'),
      import('../../mcp/server'),
    ])
    const server = serveStdio(() => toolServer(bridge.toolbox))
    await stopped
    await Promise.all([server.close(), bridge.close()])
    return undefined
  },
})
