import { draftPolicy } from '../../authoring/draft'
import type { Json } from '../../base/json'
import { messageOf } from '../../base/problem'
import { defineCommand } from '../command'
import { readText } from '../read-file'
import { linesOf } from '../terminal'
import { isFilePath, writeNew } from '../write-file'

export default defineCommand({
  summary: 'Draft a policy in which every tool asks, from a JSON tool list or an MCP server',
  args: ['[TOOLS]'],
  options: {
    mcp: {
      type: 'string',
      value: 'URL',
      help: 'The server on which the guard performs the tools. Without TOOLS it is asked for them, with INTERLOCK_MCP_TOKEN if set',
    },
    secret: { type: 'string', value: 'NAME', help: 'The stored secret that the guard sends to that server' },
    stream: { type: 'string', value: 'NAME', default: 'tools', help: 'The name of the stream' },
    out: { type: 'string', short: 'o', value: 'FILE', help: 'A new file to write. Default: standard output' },
  },

  async run({ mcp: url, secret, stream, out }, [file]) {
    if (secret && !url) throw new Error('--secret goes with --mcp.')
    const tools = file ? await toolsIn(file) : url ? await toolsOf(url) : undefined
    if (tools === undefined) throw new Error('Give a file of tools, or --mcp URL.')
    const policy = draftPolicy(tools, { stream, mcp: url ? { url, secret } : undefined })
    if (!out || !isFilePath(out)) return { ok: true, json: { policy }, lines: linesOf(policy) }
    writeNew({ [out]: policy })
    return { ok: true, json: { policy, file: out }, lines: [`Wrote ${out}. Every tool asks until you classify it.`] }
  },
})

async function toolsIn(file: string): Promise<Json> {
  const text = await readText(file)
  try {
    // Not `parseJson`: schemas often give the range of a 64-bit integer, which the draft leaves out with a note.
    return JSON.parse(text)
  } catch (error) {
    throw new Error(`${file} is not JSON: ${messageOf(error)}`)
  }
}

async function toolsOf(url: string): Promise<Json> {
  const { listTools } = await import('../../connectors/list-tools')
  const token = process.env.INTERLOCK_MCP_TOKEN?.trim()
  try {
    return (await listTools(url, token ? { authorization: `Bearer ${token}` } : {})) as Json
  } catch (error) {
    throw new Error(`Cannot list the tools of ${url}: ${messageOf(error)}`)
  }
}
