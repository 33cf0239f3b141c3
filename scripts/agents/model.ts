import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

/** A shell command to call, or words that end the turn. `before` runs first. */
export type Turn = ({ readonly run: string } | { readonly say: string }) & { readonly before?: () => Promise<void> }

export interface Model {
  readonly url: string
  /** The body of each request that took a turn. */
  readonly heard: string[]
  close(): void
}

type Event = { readonly type: string } & Record<string, unknown>

const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 }

function anthropicEvents(turn: Turn, id: string): Event[] {
  const [content_block, delta] =
    'run' in turn
      ? [
          { type: 'tool_use', id: `toolu_${id}`, name: 'Bash', input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify({ command: turn.run }) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: turn.say },
        ]
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'mock', content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'run' in turn ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ]
}

function openAiEvents(turn: Turn, id: string): Event[] {
  const item =
    'run' in turn
      ? {
          type: 'function_call',
          call_id: `call_${id}`,
          name: 'exec_command',
          arguments: JSON.stringify({ cmd: turn.run }),
        }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: turn.say }] }
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id, usage } },
  ]
}

/** A model on loopback that takes these turns in order, in Anthropic's protocol or OpenAI's, and then says "Done." */
export async function startModel(turns: readonly Turn[]): Promise<Model> {
  const heard: string[] = []
  const server = createServer(async (request, response) => {
    const body = await text(request)
    const path = request.url?.split('?')[0]
    const eventsOf = path === '/v1/messages' ? anthropicEvents : path === '/v1/responses' ? openAiEvents : undefined
    if (!eventsOf) return void response.writeHead(404).end()
    // Claude Code also asks for titles and summaries, with no tools.
    const isTurn = eventsOf === openAiEvents || JSON.parse(body).tools?.length > 0
    const turn = (isTurn && turns[heard.push(body) - 1]) || { say: 'Done.' }
    await turn.before?.()
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of eventsOf(turn, String(heard.length)))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    response.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, heard, close: () => void server.close() }
}
