import { text } from 'node:stream/consumers'
import { SECOND } from '../../base/duration'
import { isObject, type JsonObject } from '../../base/json'
import { messageOf } from '../../base/problem'
import { type Client, kindOf, readEvent } from './clients'
import { Conversation, type Settings } from './conversation'
import { type Answer, VOICE } from './event'
import { readKeys } from './guard'

/** Seconds that the hook may take beyond its wait for an approval. A client runs the tool if its hook is late. */
export const DEADLINE = 12

/** Claude Code overrides the next one. The other clients might go on for ever. */
const MAX_REFUSED_STOPS = 8

/** The reply to the event on standard input. Throws only if that cannot be read, which exit code 2 makes a refusal. */
export async function serve(client: Client, settings: Settings & { keys: string | undefined }): Promise<JsonObject> {
  const raw = await within(DEADLINE, text(process.stdin).then(parseEvent))
  const kind = kindOf(client, raw)
  if (!kind) return {}

  let conversation: Conversation | undefined
  async function decide(): Promise<Answer> {
    const event = kind && readEvent(client, kind, raw)
    if (!event) return {}
    conversation = new Conversation(readKeys(settings.keys), settings, event)
    return conversation.answer()
  }
  const seconds = DEADLINE + (kind === 'call' ? settings.wait : 0) - process.uptime()
  let answer = await within(seconds, decide()).catch((error: unknown): Answer => {
    const cause = messageOf(error)
    if (kind === 'call') return { refusal: `This call was not allowed, and did not run. ${cause}` }
    return kind === 'stop' ? { refusal: `The work could not be verified. ${cause} Tell the user.` } : { notice: cause }
  })
  if (kind === 'stop' && answer.refusal && isOutOfTries(conversation, raw))
    answer = { notice: `This work is not verified. ${answer.refusal}` }
  const { refusal, notice } = answer
  return client.reply(kind, { refusal: refusal && `${VOICE} ${refusal}`, notice: notice && `${VOICE} ${notice}` })
}

function parseEvent(input: string): JsonObject {
  const event: unknown = JSON.parse(input)
  if (!isObject(event)) throw new Error('The event on standard input is not a JSON object.')
  return event
}

function isOutOfTries(conversation: Conversation | undefined, raw: JsonObject): boolean {
  if (!conversation) return Boolean(raw.stop_hook_active || raw.loop_count)
  const refusals = (conversation.memory.session?.refusals ?? 0) + 1
  conversation.memory.update({ refusals })
  return refusals > MAX_REFUSED_STOPS
}

function within<Value>(seconds: number, work: Promise<Value>): Promise<Value> {
  const late = new Promise<never>((_, reject) => {
    setTimeout(() => reject(new Error('The hook ran out of time.')), seconds * SECOND).unref()
  })
  return Promise.race([work, late])
}
