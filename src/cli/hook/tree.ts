import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { SECOND } from '../../base/duration'

export function git(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}): string {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    timeout: 3 * SECOND,
    encoding: 'utf8',
    stdio: 'pipe',
  } as const
  // The agent may have written the repository's settings, and this one names a program to run.
  return execFileSync('git', ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null', ...args], options).trim()
}

/** The tree that `git add -A && git commit` would record now, or null outside a repository. It writes nothing there. */
export function treeOf(folder: string): string | null {
  const scratch = mkdtempSync(join(tmpdir(), 'interlock-tree-'))
  try {
    const paths = git(folder, ['rev-parse', '--git-path', 'index', '--git-path', 'objects']).split('\n')
    const [index = '', objects] = paths.map((path) => resolve(folder, path))
    const env = {
      GIT_INDEX_FILE: join(scratch, 'index'),
      GIT_OBJECT_DIRECTORY: scratch,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects),
    }
    // With the real index and its time, git reads only the files that have changed.
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true })
    git(folder, ['add', '-A'], env)
    return git(folder, ['write-tree'], env)
  } catch {
    return null
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
