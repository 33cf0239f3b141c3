import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Report } from '../command'
import { packagePath } from '../package'
import { clientNamed } from './clients'
import type { Settings } from './conversation'
import { setUpLocally } from './local'
import { SettingsFile } from './settings'

export interface Place {
  readonly client: string
  readonly folder: string
  /** In the user's own settings, for every project. */
  readonly user?: boolean | undefined
}

export const settingsAt = ({ client, folder, user }: Place): SettingsFile =>
  new SettingsFile(join(user ? homedir() : folder, clientNamed(client).settings))

const quoted = (word: string): string => (/^[\w/.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

export async function install(place: Place, { stream, wait }: Settings, state: string): Promise<Report> {
  const client = clientNamed(place.client)
  const settings = settingsAt(place)
  const hasKeys = Boolean(process.env.INTERLOCK_OPENER_KEY)
  const local = hasKeys ? undefined : await setUpLocally(resolve(state), resolve(place.folder, 'policy.yaml'))
  // Whole paths: `npx` would add half a second to every call, and a client's PATH is not always the shell's.
  const program = [process.execPath, packagePath('dist/cli/main.js'), 'hook', place.client]
  const options = ['--stream', stream, '--wait', String(wait), ...(local ? ['--keys', local.file] : [])]
  settings.install(client, [...program, ...options].map(quoted).join(' '), wait)

  const where = `${place.client} ${quoted(place.folder)}${place.user ? ' --user' : ''}`
  const connection = local
    ? [
        `The policy is active on ${local.url}. Answer its requests here:`,
        '',
        `  ${local.url}/console/sign-in#key=${local.owner}`,
        '',
      ]
    : [
        'It refuses every call unless the client starts with INTERLOCK_URL, INTERLOCK_KEY and INTERLOCK_OPENER_KEY.',
        ...(hasKeys
          ? []
          : [
              'A local guard needs none of them: start `interlock dev` here, run `interlock init --preset coding-agent`, and install again.',
            ]),
      ]
  return {
    ok: true,
    json: { settings: settings.path, ...local },
    lines: [
      `The hook is in ${settings.path}.`,
      ...connection,
      ...(client.advice ? [client.advice] : []),
      `Check it: interlock hook doctor ${where}`,
      `Undo it:  interlock hook uninstall ${where}`,
    ],
  }
}

export function uninstall(place: Place): Report {
  const settings = settingsAt(place)
  const removed = settings.uninstall(clientNamed(place.client))
  const line = removed ? `The hook is removed from ${settings.path}.` : `The hook was not in ${settings.path}.`
  return { ok: true, json: { settings: settings.path, removed }, lines: [line] }
}
