// Fills dist/ with the CLI, the SDK and the Worker. `--package` also drops older output and adds type declarations.
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { writeWhole } from '../src/cli/write-file'
import { buildWorker } from './build-worker'
import { writeDeclarations } from './declarations'
import { ROOT } from './wrangler'

const DIST = join(ROOT, 'dist')
const SDK = ['index', 'ai', 'openai-agents'].map((name) => `src/sdk/${name}.ts`)

async function bundle(entryPoints: string[], folder: string, platform: 'node' | 'neutral'): Promise<string[]> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints,
    outdir: join(DIST, folder),
    platform,
    bundle: true,
    splitting: true,
    packages: 'external',
    format: 'esm',
    target: 'es2023',
    // Otherwise they are dropped, and Node refuses to import JSON without one.
    supported: { 'import-attributes': true },
    write: false,
  })
  // Several `npm start` may build at once, and none may load a file that another is halfway through writing.
  for (const { path, text } of outputFiles) writeWhole(path, text, text.startsWith('#!') ? 0o755 : 0o644)
  return outputFiles.map(({ path }) => path)
}

/** Afterwards, not before, so that whatever is running from dist/ never finds it empty. */
function dropAllBut(written: string[]): void {
  for (const name of readdirSync(DIST, { recursive: true, encoding: 'utf8' })) {
    if (/\.[jt]s$/.test(name) && !written.includes(join(DIST, name))) rmSync(join(DIST, name))
  }
}

const [worker, cli, sdk] = await Promise.all([
  buildWorker(),
  bundle(['src/cli/main.ts'], 'cli', 'node'),
  bundle(SDK, 'sdk', 'neutral'),
])
writeWhole(join(DIST, 'worker.json'), JSON.stringify(worker))
if (process.argv.includes('--package')) {
  dropAllBut([...cli, ...sdk])
  writeDeclarations(SDK, join(DIST, 'types'))
}
