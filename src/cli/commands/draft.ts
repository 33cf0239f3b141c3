import { draftFromOpenApi, draftPolicy, type PolicyDraft } from '../../authoring/draft'
import type { LookUp } from '../../authoring/draft/openapi-schema'
import type { Json } from '../../base/json'
import { messageOf } from '../../base/problem'
import { defineCommand, type Report } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { readText } from '../read-file'
import { counted, linesOf, printLines } from '../terminal'
import { isFilePath, writeNew } from '../write-file'

export default defineCommand({
  summary: 'Draft a policy from a JSON tool list, an MCP server, an OpenAPI file or observed runs',
  args: ['[FILE...]'],
  rest: 'A local stdio server to ask for its tools',
  options: {
    'from-runs': { type: 'boolean', help: "From the guard's retained runs, or from each FILE of a proof or of traces" },
    mcp: {
      type: 'string',
      value: 'URL',
      help: 'The server on which the guard performs the tools. Without a FILE of tools it is asked for them, with INTERLOCK_MCP_TOKEN if set',
    },
    openapi: { type: 'string', value: 'FILE', help: 'An OpenAPI 3.0 or 3.1 file, whose operations the guard performs' },
    operations: { type: 'string', value: 'ID,…', help: 'Only these operations' },
    'base-url': { type: 'string', value: 'URL', help: "Where the API is. Default: the file's first server" },
    secret: { type: 'string', value: 'NAME', help: 'The stored secret that the guard sends to that server or API' },
    stream: { type: 'string', value: 'NAME', help: "The name of the stream. Default: the runs' own, or tools" },
    out: { type: 'string', short: 'o', value: 'FILE', help: 'A new file to write. Default: standard output' },
    ...CONNECTION_OPTIONS,
  },

  async run({ mcp: url, openapi, operations, 'base-url': baseUrl, secret, stream, out, ...options }, files, command) {
    if (options['from-runs']) {
      if (url || openapi || operations || baseUrl || secret || command)
        throw new Error('--from-runs takes only --stream and files of runs.')
      const { draftFromRecords } = await import('../draft-from-runs')
      const drafted = await draftFromRecords(files, stream, () => guardFrom(options))
      return written(drafted, out, 'Read it, then see what it stops with `interlock replay --policy`.')
    }
    const [file, another] = files
    if (another) throw new Error('Give one file of tools, or --from-runs.')
    if (command && (file || url || openapi)) throw new Error('A command goes with no other source of tools.')
    if (openapi && (url || file)) throw new Error('--openapi goes with neither --mcp nor a file of tools.')
    if (!openapi && (operations || baseUrl)) throw new Error('--operations and --base-url go with --openapi.')
    if (secret && !url && !openapi) throw new Error('--secret goes with --mcp or --openapi.')
    if (!(file || url || openapi || command))
      throw new Error('Give a file of tools, --mcp URL, --openapi FILE or -- COMMAND.')
    const chosen = operations
      ?.split(',')
      .map((id) => id.trim())
      .filter(Boolean)
    const drafted = openapi
      ? draftFromOpenApi(...(await openApiIn(openapi)), { stream, secret, baseUrl, operations: chosen })
      : draftPolicy(await (command ? toolsFrom(command) : file ? toolsIn(file) : toolsOf(url ?? '')), {
          stream,
          mcp: url ? { url, secret } : undefined,
        })
    return written(drafted, out, 'Every write asks until you classify it.')
  },
})

function written(drafted: PolicyDraft, out: string | undefined, advice: string): Report {
  printLines(
    drafted.skipped.map((line) => `Left out: ${line}`),
    process.stderr,
  )
  if (!isFilePath(out)) return { ok: true, json: drafted, lines: linesOf(drafted.policy) }
  writeNew({ [out]: drafted.policy })
  const wrote = `Wrote ${out}, with ${counted(drafted.contracts, 'contract')}. ${advice}`
  return { ok: true, json: { ...drafted, file: out }, lines: [wrote] }
}

/** References to other files and hosts are not followed: the document may be a stranger's. */
async function openApiIn(file: string): Promise<[document: Json, lookUp: LookUp]> {
  const { $RefParser } = await import('@apidevtools/json-schema-ref-parser')
  const text = await readText(file)
  const parser = new $RefParser()
  const reader = { order: 1, canRead: true, read: () => text }
  try {
    const refs = await parser.resolve('openapi', { resolve: { external: false, file: false, http: false, reader } })
    return [parser.schema as Json, (ref) => refs.get(ref) as Json]
  } catch (error) {
    throw new Error(`${file} is neither JSON nor YAML: ${messageOf(error)}`)
  }
}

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

async function toolsFrom(command: string[]): Promise<Json> {
  const { startStdioServer } = await import('../stdio-server')
  const { tools, close } = await startStdioServer(command)
  await close()
  return tools as Json
}
