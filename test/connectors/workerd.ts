import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { Miniflare } from 'miniflare'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { type Answer, startRecorder } from '../support/recorder'

export const LOCAL = { allowLoopback: true }

/** Calls the connectors inside workerd, whose `fetch`, streams and ban on generated code differ from Node's. */
export function connectorsOnWorkerd() {
  let runtime: Miniflare
  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(new URL('worker.ts', import.meta.url))],
      bundle: true,
      write: false,
      format: 'esm',
      conditions: ['workerd'],
      external: ['node:*'],
    })
    runtime = new Miniflare({
      modules: [{ type: 'ESModule', path: 'worker.js', contents: outputFiles[0].text }],
      compatibilityDate: '2026-04-26',
      compatibilityFlags: ['nodejs_compat'],
      cf: false,
    })
    await runtime.ready
  }, 60_000)
  afterAll(() => runtime.dispose())

  return async (name: string, ...args: unknown[]) => {
    const reply = await fetch(await runtime.ready, { method: 'POST', body: JSON.stringify({ name, args }) })
    return reply.json()
  }
}

export async function upstream(answer?: Answer) {
  const recorder = await startRecorder(answer)
  onTestFinished(recorder.stop)
  return recorder
}

/** Offers 100 MB, as fast as it is taken. `onClose` learns how much was. */
export function flood(response, type: string, onClose = (_sent: number) => {}) {
  const chunk = Buffer.alloc(100_000, 'x')
  let sent = 0
  const write = () => {
    while (sent < 100_000_000) {
      sent += chunk.length
      if (!response.write(chunk)) return
    }
    response.end()
  }
  response.writeHead(200, { 'content-type': type })
  response.on('drain', write).on('close', () => onClose(sent))
  write()
}
