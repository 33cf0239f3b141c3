import { type Command, defineCommand, type Group, type Options } from '../command'
import { CLIENT_NAMES, CLIENTS } from '../hook/clients'
import { serve } from '../hook/serve'

// Every tool call loads this file, so whatever only the other commands need is imported when they run.

const STREAM = {
  stream: { type: 'string', value: 'NAME', default: 'coding', help: "The policy's stream" },
} as const satisfies Options
const USER = { user: { type: 'boolean', help: 'In your own settings, for every project' } } as const satisfies Options
const WAIT = {
  type: 'string',
  value: 'SECONDS',
  help: 'How long a call waits for approval. 0 refuses at once, and leaves the request pending',
} as const

function seconds(text: string): number {
  if (!/^\d{1,5}$/.test(text)) throw new Error(`--wait takes a whole number of seconds, not "${text}".`)
  return Number(text)
}

const serving = CLIENT_NAMES.map((name): [string, Command] => [
  name,
  defineCommand({
    summary: `What ${name} runs: its event on standard input, the answer on standard output`,
    options: {
      ...STREAM,
      // Under the shortest deadline that a client has by default.
      wait: { ...WAIT, default: '45' },
      keys: {
        type: 'string',
        value: 'FILE',
        help: 'In place of INTERLOCK_URL, INTERLOCK_KEY and INTERLOCK_OPENER_KEY',
      },
    },
    async run({ stream, wait, keys }) {
      // Work that missed the deadline must neither hold the answer up nor go on after it.
      const exit = (code: number) => () => process.exit(code)
      await serve(CLIENTS[name], { stream, wait: seconds(wait), keys }).then(
        (reply) => process.stdout.write(`${JSON.stringify(reply)}\n`, exit(0)),
        (error: Error) => process.stderr.write(`Interlock: The event was refused. ${error.message}\n`, exit(2)),
      )
      return undefined
    },
  }),
])

export default {
  summary: 'Guard a coding agent through its hooks',
  commands: {
    install: defineCommand({
      summary: `Add the hook to a client's settings: ${CLIENT_NAMES.join(', ')}`,
      args: ['CLIENT', '[DIR]'],
      options: {
        ...USER,
        ...STREAM,
        wait: { ...WAIT, default: '300' },
        state: { type: 'string', value: 'DIR', default: '.interlock', help: 'The state of a local guard to set up' },
      },
      run: async ({ user, stream, wait, state }, [client = '', folder = '.']) =>
        (await import('../hook/install')).install({ client, folder, user }, { stream, wait: seconds(wait) }, state),
    }),
    uninstall: defineCommand({
      summary: "Take the hook out of a client's settings",
      args: ['CLIENT', '[DIR]'],
      options: USER,
      run: async ({ user }, [client = '', folder = '.']) =>
        (await import('../hook/install')).uninstall({ client, folder, user }),
    }),
    doctor: defineCommand({
      summary: 'Show that the installed hook lets a harmless call through, and refuses a forbidden one',
      args: ['[CLIENT]', '[DIR]'],
      options: USER,
      run: async ({ user }, [client, folder = '.']) =>
        (await import('../hook/doctor')).doctor({ folder, user }, client),
    }),
    proof: defineCommand({
      summary: "Save the proof of the run that tested a commit's tree. Needs an auditor's INTERLOCK_KEY",
      args: ['[COMMIT]'],
      options: { ...STREAM, out: { type: 'string', short: 'o', value: 'FILE', help: 'Default: standard output' } },
      async run({ stream, out }, [commit = 'HEAD']) {
        const [{ exportProof }, { guardFrom }] = await Promise.all([import('../hook/proof'), import('../connection')])
        return exportProof(guardFrom({ url: undefined, key: undefined }), stream, commit, out)
      },
    }),
    ...Object.fromEntries(serving),
  },
} satisfies Group
