import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../../base/problem'
import { readText } from '../read-file'
import { writeWhole } from '../write-file'

const VERSION = 1

export function makeStateFolder(state: string): void {
  try {
    // A folder that we made holds only secrets and data, so it keeps itself out of any repository around it.
    if (mkdirSync(state, { recursive: true, mode: 0o700 })) writeWhole(join(state, '.gitignore'), '*\n')
  } catch (error) {
    throw new Error(`Cannot keep state in ${state}: ${messageOf(error)}`)
  }
}

export async function readState<Value>(state: string, name: string): Promise<Value | undefined> {
  const path = join(state, `${name}.json`)
  if (!existsSync(path)) return undefined
  const text = await readText(path)
  try {
    const { version, ...value } = JSON.parse(text)
    if (version === VERSION) return value
  } catch {
    // The parser's message could quote a secret.
  }
  throw new Error(`${path} is damaged, or from a newer release. Restore it, or choose another --state.`)
}

/** Only the owner may read it. */
export function writeState<Value extends object>(state: string, name: string, value: Value): Value {
  writeWhole(join(state, `${name}.json`), `${JSON.stringify({ version: VERSION, ...value }, null, 2)}\n`, 0o600)
  return value
}

/** What `make` gave the first time, for this state folder. */
export async function readOrCreateState<Value extends object>(
  state: string,
  name: string,
  make: () => Value | Promise<Value>,
): Promise<Value> {
  return (await readState<Value>(state, name)) ?? writeState(state, name, await make())
}
