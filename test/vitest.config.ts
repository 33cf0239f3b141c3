import { availableParallelism } from 'node:os'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

export default defineConfig({
  resolve: {
    alias: [
      // The examples import the SDK by the package's name, as a user would.
      { find: /^interlock-guard$/, replacement: path('../src/sdk') },
      { find: 'cloudflare:workers', replacement: path('support/cloudflare-workers.ts') },
    ],
  },
  test: {
    root: path('..'),
    include: ['test/**/*.test.ts'],
    exclude: ['test/browser/**'],
    // A process loads the source and its libraries once for all its files, so a test must undo what it changes.
    isolate: false,
    unstubEnvs: true,
    // Tests on workerd spend much of their time waiting for alarms.
    maxWorkers: availableParallelism() + 1,
    experimental: { fsModuleCache: true, fsModuleCachePath: path('../.cache/vitest') },
    // Generous, because they only catch hangs: no test asserts speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
