import { execFile } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from '../../scripts/wrangler'

const run = promisify(execFile)

/**
 * Packs the checkout and unpacks it under `project`, as an install would, but with no registry: only the declared
 * dependencies and the local runtime are linked in. Gives the path of the `interlock` command.
 */
export async function installPackage(project: string) {
  const modules = join(project, 'node_modules')
  const installed = join(modules, 'interlock-guard')
  mkdirSync(installed, { recursive: true })
  await run('npm', ['pack', '--ignore-scripts=false', '--pack-destination', project], { cwd: ROOT })
  const tarball = readdirSync(project).find((name) => name.endsWith('.tgz'))
  await run('tar', ['-xzf', join(project, tarball), '-C', installed, '--strip-components=1'])

  const { bin, dependencies } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'))
  for (const name of [...Object.keys(dependencies), 'miniflare']) {
    mkdirSync(dirname(join(modules, name)), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules', name), join(modules, name))
  }
  return join(installed, bin.interlock)
}
