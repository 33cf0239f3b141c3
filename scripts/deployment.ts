import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { z } from 'zod'
import { randomHex } from '../src/base/hash'
import { newSecrets, SECRET_NAMES } from '../src/cli/dev/secrets'
import { writeWhole } from '../src/cli/write-file'
import { ROOT } from './wrangler'

interface Deployment {
  /** The path of wrangler's script. */
  readonly wrangler: string
  readonly bucket: string
  /** Where new secrets are kept, since Cloudflare never shows them again. */
  readonly secretsFolder: string
  /** Used if the Worker has no root token yet. */
  readonly rootToken: string | undefined
  say(line: string): void
}

const LOCK = { name: 'interlock-receipts', prefix: 'receipts/' }

/** Adds the secrets that the Worker lacks, deploys it and locks its receipts. Safe to run again after any failure. */
export function deploy(deployment: Deployment): void {
  const existing = existingSecrets(deployment)
  const missing = SECRET_NAMES.filter((name) => !existing.includes(name))
  const secretsFile = missing.length > 0 ? ['--secrets-file', saveNewSecrets(deployment, missing)] : []
  if (!run(deployment, ['deploy', ...secretsFile], 'inherit').ok) throw new Error('`wrangler deploy` failed.')
  deployment.say('Check it with `npx interlock doctor URL`, with the root token in INTERLOCK_ROOT_TOKEN.')
  lockReceipts(deployment)
}

function run({ wrangler }: Deployment, args: string[], stdio: 'pipe' | 'inherit' = 'pipe') {
  // What is read from wrangler must not depend on the user's log level.
  const env = stdio === 'pipe' ? { ...process.env, WRANGLER_LOG: 'log' } : process.env
  const { status, stdout, stderr } = spawnSync(process.execPath, [wrangler, ...args], {
    cwd: ROOT,
    env,
    stdio,
    encoding: 'utf8',
  })
  return {
    ok: status === 0,
    stdout: stripVTControlCharacters(stdout ?? ''),
    stderr: stripVTControlCharacters(stderr ?? ''),
  }
}

/** A replaced key cannot be recovered, so anything short of a clear answer stops the deployment. */
function existingSecrets(deployment: Deployment): string[] {
  const { ok, stdout, stderr } = run(deployment, ['secret', 'list', '--format', 'json'])
  if (!ok && /Worker "[^"]+"(?: \(env: [^)]+\))? not found\./.test(stderr)) return []
  try {
    // Notices, such as one about a proxy, may come before the list.
    const list = JSON.parse(stdout.slice(stdout.search(/^\[/m)))
    if (ok)
      return z
        .array(z.object({ name: z.string() }))
        .parse(list)
        .map(({ name }) => name)
  } catch {
    // Reported below, in wrangler's own words.
  }
  throw new Error(
    `Cannot tell which secrets the Worker has, so nothing was changed. If you are not logged in, run \`npx wrangler login\`.\n${stdout}${stderr}`,
  )
}

/** Saves before uploading, and never over an older file: a deployment that seemed to fail may have used it. */
function saveNewSecrets({ secretsFolder, rootToken, say }: Deployment, names: string[]): string {
  const secrets = { ...newSecrets(), ...(rootToken && { INTERLOCK_ROOT_TOKEN: rootToken }) }
  const file = join(secretsFolder, `${new Date().toISOString().replace(/:|\..*/g, '')}-${randomHex(2)}.json`)
  writeWhole(file, `${JSON.stringify(secrets, names, 2)}\n`, 0o600)
  say(`New secrets (${names.join(', ')}) are in ${file}. Move that only copy to a password manager.`)
  if (rootToken && names.includes('INTERLOCK_ROOT_TOKEN')) say('The root token is the one in your environment.')
  return file
}

function lockReceipts(deployment: Deployment): void {
  const unlocked = (cause: string): Error =>
    new Error(
      `The Worker is deployed, but ${LOCK.prefix} is not known to be locked. Fix this and run it again:\n${cause}`,
    )
  const listed = run(deployment, ['r2', 'bucket', 'lock', 'list', deployment.bucket])
  const rules = lockRules(listed.stdout)
  if (!listed.ok || (rules.length === 0 && !listed.stdout.includes('no lock rules'))) {
    throw unlocked(listed.stdout + listed.stderr)
  }

  const lock = rules.find(({ enabled, prefix }) => enabled === 'Yes' && prefix === LOCK.prefix)
  if (!lock) {
    if (rules.some(({ name }) => name === LOCK.name))
      throw unlocked(`The rule ${LOCK.name} is off, or has another prefix.`)
    const added = run(deployment, [
      'r2',
      'bucket',
      'lock',
      'add',
      deployment.bucket,
      LOCK.name,
      LOCK.prefix,
      '--retention-indefinite',
    ])
    if (!added.ok) throw unlocked(added.stderr)
  }
  deployment.say(
    `${LOCK.prefix} is locked by the rule ${lock?.name ?? LOCK.name}: ${lock?.condition ?? 'indefinitely'}.`,
  )
}

/** Wrangler lists rules only as paragraphs of `label: value` lines. */
function lockRules(listing: string): Record<string, string | undefined>[] {
  return listing
    .split(/\n\s*\n/)
    .map((paragraph) =>
      Object.fromEntries([...paragraph.matchAll(/^(\w+): +(.*)$/gm)].map(([, label, value]) => [label, value])),
    )
    .filter((rule) => 'name' in rule)
}
