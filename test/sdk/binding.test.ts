import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { startRuntime, WORKER_NAME } from '../../src/cli/dev/runtime'
import { newSecrets } from '../../src/cli/dev/secrets'
import { workerBuild } from '../support/build'
import { apiClient } from '../support/client'
import { tempFolder } from '../support/folder'

test('a Worker without Node compatibility reaches the guard over a service binding', async () => {
  const [guard, variables] = [await workerBuild(), newSecrets()]
  const entryPoints = ['test/sdk/bound-worker.ts']
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, format: 'esm' })
  const runtime = await startRuntime(guard, { port: 0, state: tempFolder(), variables, quiet: true }, [
    {
      name: 'app',
      modules: [{ type: 'ESModule', path: 'app.js', contents: outputFiles[0].text }],
      compatibilityDate: guard.compatibilityDate,
      serviceBindings: { GUARD: WORKER_NAME },
      unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
    },
  ])
  onTestFinished(() => runtime.dispose())
  const app = apiClient((await runtime.unsafeGetDirectURL('app')).origin)
  const by = (way) => app.post('/', { way, key: variables.INTERLOCK_ROOT_TOKEN })

  for (const way of ['binding', 'closure']) expect(await by(way)).toMatchObject({ id: way })
  expect(await by('method')).toEqual({ thrown: expect.stringContaining('`fetch: env.GUARD`') })
}, 120_000)
