import { parseArgs } from 'node:util'
import { messageOf } from '../../base/problem'
import type { Options } from '../command'
import { CLIENT_NAMES, clientNamed } from './clients'
import { VOICE } from './event'
import { serve } from './serve'

export const HOOK_OPTIONS = {
  stream: { type: 'string', value: 'NAME', default: 'coding', help: "The policy's stream" },
  wait: {
    type: 'string',
    value: 'SECONDS',
    // Under the shortest deadline that a client has by default.
    default: '45',
    help: 'How long a call waits for approval. 0 refuses at once, and leaves the request pending',
  },
  keys: { type: 'string', value: 'FILE', help: 'In place of INTERLOCK_URL, INTERLOCK_KEY and INTERLOCK_OPENER_KEY' },
} as const satisfies Options

export function seconds(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new Error(`--wait takes a whole number of seconds, not "${text}".`)
  return Number(text)
}

/** Whether the words after `hook` are a client's own call. */
export const isEvent = (args: readonly string[]): boolean =>
  CLIENT_NAMES.some((name) => name === args[0]) && !args.includes('--help') && !args.includes('-h')

/** Answers one event and ends the process: work that missed the deadline must not go on after the answer. */
export async function answerEvent([client, ...args]: readonly string[]): Promise<undefined> {
  try {
    const { stream, wait, keys } = parseArgs({ args, options: { ...HOOK_OPTIONS, json: { type: 'boolean' } } }).values
    const reply = await serve(clientNamed(client), { stream, wait: seconds(wait), keys })
    process.stdout.write(`${JSON.stringify(reply)}\n`, () => process.exit(0))
  } catch (error) {
    // Every client takes this exit code for a refusal.
    process.stderr.write(`${VOICE} The event was refused. ${messageOf(error)}\n`, () => process.exit(2))
  }
}
