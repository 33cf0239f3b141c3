import { randomUUID } from 'node:crypto'
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import { createServer } from '@modelcontextprotocol/server-everything/dist/server/index.js'
import { asRequest, startRecorder } from './recorder'

/** The reference MCP server (a 2025 revision, with sessions) on loopback. Its own launcher binds every interface. */
export function startEverything() {
  const sessions = new Map<unknown, WebStandardStreamableHTTPServerTransport>()

  async function newSession() {
    const { server, cleanup } = createServer()
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: cleanup,
    })
    await server.connect(transport)
    return transport
  }

  return startRecorder(async (request) => {
    const transport = sessions.get(request.headers['mcp-session-id']) ?? (await newSession())
    return transport.handleRequest(asRequest(request))
  })
}
