// Installs dependencies if any is missing or differs from the lock file. Plain JavaScript: it runs before tsx exists.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'))

function isMissing([path, { version, optional }]) {
  if (path === '' || optional) return false
  return !existsSync(new URL(`${path}/package.json`, root)) || readJson(`${path}/package.json`).version !== version
}

if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(`Interlock needs Node 20 or newer, and this is ${process.version}.`)
  process.exit(1)
}

if (Object.entries(readJson('package-lock.json').packages).some(isMissing)) {
  console.error('Installing dependencies.')
  // No dependency needs its install script, and our own would build what the caller is about to build.
  const command = 'npm install --no-save --include=dev --ignore-scripts --no-audit --no-fund'
  process.exitCode = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] }).status ?? 1
}
