import { type Command, defineCommand, type Group, type Options } from '../command'
import { guardFrom } from '../connection'
import { CLIENT_NAMES } from '../hook/clients'
import { answerEvent, HOOK_OPTIONS, seconds } from '../hook/command'
import { doctor } from '../hook/doctor'
import { install, uninstall } from '../hook/install'
import { exportProof } from '../hook/proof'

const STREAM = { stream: HOOK_OPTIONS.stream }
const USER = { user: { type: 'boolean', help: 'In your own settings, for every project' } } as const satisfies Options

/** Listed for the help. `main.ts` takes a shorter way to the same function. */
const serving = CLIENT_NAMES.map((name): [string, Command] => [
  name,
  defineCommand({
    summary: `What ${name} runs: its event on standard input, the answer on standard output`,
    options: HOOK_OPTIONS,
    run: (values) =>
      answerEvent([name, ...Object.entries(values).flatMap(([key, value]) => (value ? `--${key}=${value}` : []))]),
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
        wait: { ...HOOK_OPTIONS.wait, default: '300' },
        state: { type: 'string', value: 'DIR', default: '.interlock', help: 'The state of a local guard to set up' },
      },
      run: async ({ user, stream, wait, state }, [client = '', folder = '.']) =>
        install({ client, folder, user }, { stream, wait: seconds(wait) }, state),
    }),
    uninstall: defineCommand({
      summary: "Take the hook out of a client's settings",
      args: ['CLIENT', '[DIR]'],
      options: USER,
      run: async ({ user }, [client = '', folder = '.']) => uninstall({ client, folder, user }),
    }),
    doctor: defineCommand({
      summary: 'Show that the installed hook lets a harmless call through, and refuses a forbidden one',
      args: ['[CLIENT]', '[DIR]'],
      options: USER,
      run: async ({ user }, [client, folder = '.']) => doctor({ folder, user }, client),
    }),
    proof: defineCommand({
      summary: "Save the proof of the run that tested a commit's tree. Needs an auditor's INTERLOCK_KEY",
      args: ['[COMMIT]'],
      options: { ...STREAM, out: { type: 'string', short: 'o', value: 'FILE', help: 'Default: standard output' } },
      async run({ stream, out }, [commit = 'HEAD']) {
        return exportProof(guardFrom({ url: undefined, key: undefined }), stream, commit, out)
      },
    }),
    ...Object.fromEntries(serving),
  },
} satisfies Group
