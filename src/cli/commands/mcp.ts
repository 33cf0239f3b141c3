import { once } from 'node:events'
import { parseJson } from '../../base/json'
import { Interlock } from '../../sdk'
import { defineCommand } from '../command'
import { CONNECTION_OPTIONS, connectionFrom } from '../connection'
import { openBridge } from '../mcp-bridge'
import { printLines } from '../terminal'

export default defineCommand({
  summary: 'Open a run and serve its tools over stdio, for MCP clients that take only a command',
  rest: 'A local stdio server, whose allowed calls this performs',
  options: {
    stream: {
      type: 'string',
      value: 'NAME',
      required: true,
      help: 'The stream. INTERLOCK_OPENER_KEY, if set, opens it',
    },
    input: { type: 'string', value: 'JSON', help: "The run's input" },
    renew: { type: 'boolean', help: "Open the conversation's next run after one completes or expires" },
    conversation: { type: 'string', value: 'KEY', help: 'Keep budgets and taint when this command is started again' },
    ...CONNECTION_OPTIONS,
  },

  async run(options, _, command) {
    const connection = connectionFrom(options)
    const agent = new Interlock(connection)
    const opener = new Interlock({ ...connection, key: process.env.INTERLOCK_OPENER_KEY || connection.key })
    const input = options.input === undefined ? undefined : parseJson(options.input)
    const { id } = await agent.call('GET /v1/me')
    const [{ serveStdio }, { toolServer }] = await Promise.all([
      import('@modelcontextprotocol/server/stdio'),
      import('../../mcp/server'),
    ])

    const local = command && (await (await import('../stdio-server')).startStdioServer(command))
    const bridge = await openBridge({
      opener,
      agent,
      origin: connection.url,
      opening: { stream: options.stream, input, participants: [id], conversation: options.conversation },
      renew: options.renew === true,
      server: local,
      // Standard output carries the protocol.
      log: (line) => printLines([line], process.stderr),
    }).catch(async (error: unknown) => {
      await local?.close()
      throw error
    })

    const stopped = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')])
    const server = serveStdio(() => toolServer(bridge.toolbox))
    await stopped
    await Promise.all([server.close(), bridge.close()])
    return undefined
  },
})
