import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { packagePath } from '../package'
import { printLines } from '../terminal'

type Library = typeof import('miniflare')

/** The runtime is most of an install's size, and only `interlock dev` needs it. So that fetches it on first use. */
export async function loadMiniflare(): Promise<Library> {
  const version = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')).devDependencies.miniflare
  if (installedVersion() === version) return import('miniflare')
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'interlock', `miniflare-${version}`)
  if (!existsSync(folder)) fetchInto(folder, version)
  return createRequire(join(folder, 'package.json'))('miniflare')
}

function installedVersion(): string | undefined {
  try {
    return createRequire(import.meta.url)('miniflare/package.json').version
  } catch {
    return undefined
  }
}

/** Beside the folder and then renamed, so that an install which is cut short is never used. */
function fetchInto(folder: string, version: string): void {
  printLines([`Installing the local runtime, miniflare ${version}, into ${folder}. This happens once.`], process.stderr)
  mkdirSync(dirname(folder), { recursive: true })
  const scratch = mkdtempSync(`${folder}.`)
  try {
    writeFileSync(join(scratch, 'package.json'), JSON.stringify({ dependencies: { miniflare: version } }))
    const command = 'npm install --prefix . --ignore-scripts --no-audit --no-fund'
    if (spawnSync(command, { cwd: scratch, shell: true, stdio: ['ignore', 2, 2] }).status !== 0)
      throw new Error(`npm could not install the local runtime. Try: npm install --save-dev miniflare@${version}`)
    if (!existsSync(folder)) renameSync(scratch, folder)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
