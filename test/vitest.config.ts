import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

export default defineConfig({
  // The examples import the SDK by the package's name, as a user would.
  resolve: {
    alias: [{ find: /^interlock-guard$/, replacement: fileURLToPath(new URL('../src/sdk', import.meta.url)) }],
  },
  test: {
    root: fileURLToPath(new URL('..', import.meta.url)),
    include: ['test/**/*.test.ts'],
    exclude: ['test/browser/**'],
    globalSetup: 'test/support/global-setup.ts',
    // Generous, because they only catch hangs: no test asserts speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
