import { fetch, type Miniflare } from 'miniflare'
import { WORKER_NAME } from '../../src/cli/dev/runtime'

/** Sends a command of the DevTools protocol to the guard's isolate, which locally also runs its objects. */
export type Inspector = <Result>(method: string, params?: object) => Promise<Result>

export async function inspect(runtime: Miniflare): Promise<Inspector> {
  const { host } = await runtime.getInspectorURL()
  const { webSocket } = await fetch(`http://${host}/core:user:${WORKER_NAME}`, { headers: { upgrade: 'websocket' } })
  if (!webSocket) throw new Error('The runtime has no inspector.')
  const waiting = new Map<number, (result: never) => void>()
  webSocket.addEventListener('message', ({ data }) => {
    const { id, result } = JSON.parse(String(data))
    waiting.get(id)?.(result as never)
  })
  webSocket.accept()
  return (method, params) =>
    new Promise((resolve) => {
      const id = waiting.size
      waiting.set(id, resolve)
      webSocket.send(JSON.stringify({ id, method, params }))
    })
}
