// Fills dist/ with the CLI, the SDK and the Worker. `--package` starts clean and adds type declarations.
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { writeWhole } from '../src/cli/write-file'
import { buildWorker } from './build-worker'
import { writeDeclarations } from './declarations'
import { ROOT } from './wrangler'

const DIST = join(ROOT, 'dist')
const SDK = ['index', 'ai', 'openai-agents']
  .map((name) => `src/sdk/${name}.ts`)
  .filter((path) => existsSync(join(ROOT, path)))

async function bundle(entryPoints: string[], folder: string, platform: 'node' | 'neutral'): Promise<void> {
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
    write: false,
  })
  // Several `npm start` may build at once, and none may load a file that another is halfway through writing.
  for (const { path, text } of outputFiles) writeWhole(path, text, text.startsWith('#!') ? 0o755 : 0o644)
}

const forPackage = process.argv.includes('--package')
if (forPackage) rmSync(DIST, { recursive: true, force: true })

const [worker] = await Promise.all([
  buildWorker(),
  bundle(['src/cli/main.ts'], 'cli', 'node'),
  bundle(SDK, 'sdk', 'neutral'),
])
writeWhole(join(DIST, 'worker.json'), JSON.stringify(worker))
if (forPackage && SDK.length > 0) writeDeclarations(SDK, join(DIST, 'types'))
