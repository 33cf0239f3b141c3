import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export const BUGGY = `export const slug = (title) => title.toLowerCase().replace(' ', '-')\n`

const TEST = `import assert from 'node:assert/strict'
import { slug } from './src/slug.mjs'

assert.equal(slug('Done Needs Proof'), 'done-needs-proof')
`

/** Makes a git repository with one bug and one failing test in an empty folder, and gives the tools that work on it. */
export function openWorkspace(folder: string) {
  // Built from nothing: the user's git configuration and hooks do not apply, and the agent's code inherits no key.
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'Coder',
    GIT_AUTHOR_EMAIL: 'coder@example.com',
    GIT_COMMITTER_NAME: 'Workspace',
    GIT_COMMITTER_EMAIL: 'workspace@example.com',
  }

  function run([program = '', ...args]: string[]) {
    const { error, status, stdout, stderr } = spawnSync(program, args, { cwd: folder, env, timeout: 30_000 })
    if (error) throw new Error(`Could not run ${program}: ${error.message}`)
    return { exit_code: status, stdout: String(stdout), stderr: String(stderr) }
  }

  function git(...args: string[]): string {
    const { exit_code, stdout, stderr } = run(['git', ...args])
    if (exit_code !== 0) throw new Error(`git ${args[0]} failed: ${stderr || stdout}`)
    return stdout.trim()
  }

  /** The hash of the files as they stand, committed or not. */
  function currentTree(): string {
    git('add', '--all')
    return git('write-tree')
  }

  const tools = {
    write_file({ path, text }: { path: string; text: string }) {
      writeFileSync(join(folder, path), text)
      return { tree: currentTree() }
    },
    diff() {
      const counts = git('diff', '--numstat', 'start', currentTree()).matchAll(/^(\d+)\t(\d+)/gm)
      return { lines: [...counts].reduce((sum, [, added, removed]) => sum + Number(added) + Number(removed), 0) }
    },
    run_tests: () => ({ tree: currentTree(), ...run([process.execPath, 'test.mjs']) }),
    commit({ message }: { message: string }) {
      const tree = currentTree()
      git('commit', '--allow-empty', '--message', message)
      return { commit: git('rev-parse', 'HEAD'), tree }
    },
    command: ({ argv }: { argv: string[] }) => run(argv),
  }

  git('init')
  mkdirSync(join(folder, 'src'))
  writeFileSync(join(folder, 'src/slug.mjs'), BUGGY)
  writeFileSync(join(folder, 'test.mjs'), TEST)
  tools.commit({ message: 'Add slugs' })
  git('tag', 'start')
  return { tools, git, reset: () => git('reset', '--hard', 'start') }
}
