import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { writeWhole } from '../src/cli/write-file'
import { ROOT } from './wrangler'

const RELATIVE_IMPORT = /(?<=from ['"]|import\(['"])\.\.?(?:\/[^'"]*)?(?=['"])/g

/** Writes the type declarations of `entries`, and of what they import, under `folder`. */
export function writeDeclarations(entries: string[], folder: string): void {
  const project = join(folder, 'tsconfig.json')
  const config = {
    extends: join(ROOT, 'tsconfig.json'),
    compilerOptions: {
      noEmit: false,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: join(ROOT, 'src'),
      outDir: '.',
    },
    include: entries.map((entry) => join(ROOT, entry)),
  }
  writeWhole(project, JSON.stringify(config))
  // Standard output is kept clear for `npm pack --json`.
  execFileSync(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', project], {
    stdio: ['ignore', 2, 2],
  })
  rmSync(project)

  // The source leaves extensions to the bundler, but a user's compiler may resolve imports as Node does.
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((each) =>
    each.endsWith('.d.ts'),
  )) {
    const file = join(folder, name)
    const explicit = (path: string): string =>
      existsSync(join(dirname(file), `${path}.d.ts`)) ? `${path}.js` : `${path}/index.js`
    writeFileSync(file, readFileSync(file, 'utf8').replace(RELATIVE_IMPORT, explicit))
  }
}
