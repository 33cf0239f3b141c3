import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { Miniflare } from 'miniflare'
import { expect, onTestFinished, test } from 'vitest'
import { checkPolicy } from '../../../src/policy/check'
import { CASES, sourceOf, withContract } from './policies'

const WORKER = `
import { checkPolicy } from '../../../src/policy/check'
export default { fetch: async (request) => Response.json((await request.json()).map((source) => checkPolicy(source).findings)) }`

test('workerd, with its own stack and no generated code, finds what Node finds', async () => {
  const { outputFiles } = await build({
    stdin: { contents: WORKER, resolveDir: fileURLToPath(new URL('.', import.meta.url)) },
    bundle: true,
    write: false,
    format: 'esm',
    conditions: ['workerd'],
    external: ['node:*'],
  })
  const runtime = new Miniflare({
    modules: [{ type: 'ESModule', path: 'worker.js', contents: outputFiles[0].text }],
    compatibilityDate: '2026-04-26',
    compatibilityFlags: ['nodejs_compat'],
    cf: false,
  })
  onTestFinished(() => runtime.dispose())

  const sources = [
    ...CASES.map((each) => sourceOf(each, 'finding')),
    withContract(`once: ${'('.repeat(48)}1${'+1'.repeat(240)}${')'.repeat(48)}`),
    withContract(`args: ${'{ not: '.repeat(58)}true${' }'.repeat(58)}`),
    '['.repeat(100_000),
  ]
  const reply = await fetch(await runtime.ready, { method: 'POST', body: JSON.stringify(sources) })
  expect(await reply.json()).toEqual(sources.map((source) => checkPolicy(source).findings))
})
