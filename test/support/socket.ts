import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { eventually } from './eventually'

/** A socket until the test ends. Rejects with the guard's problem if it refuses. */
export async function openSocket(url: string, { key }: { key?: string }) {
  const socket = new WebSocket(url, { headers: { authorization: `Bearer ${key}` } })
  const messages = []
  socket.on('message', (data) => messages.push(JSON.parse(String(data))))
  const closed = new Promise((resolve) => socket.on('close', (code, reason) => resolve(`${code} ${reason}`)))
  const refused = once(socket, 'unexpected-response').then(async ([, reply]) => {
    throw JSON.parse(await text(reply))
  })
  await Promise.race([once(socket, 'open'), refused])
  onTestFinished(() => socket.terminate())
  let ids = 0
  const heard = (wanted) => eventually(() => messages.find(wanted) ?? false)
  return {
    messages,
    closed,
    heard,
    drop: () => socket.terminate(),
    raw: (data) => socket.send(data),
    /** Sends a frame, and gives its items. */
    async ask(calls, key?: string) {
      const id = `f${ids++}`
      socket.send(JSON.stringify({ id, calls, key }))
      return (await heard((message) => message.id === id)).items
    },
  }
}
