import { useWorker } from '../support/worker'

export const LOCAL = { allowLoopback: true }

/** Calls the connectors inside workerd, whose `fetch`, streams and ban on generated code differ from Node's. */
export function connectorsOnWorkerd() {
  const post = useWorker(new URL('worker.ts', import.meta.url))
  return (name: string, ...args: unknown[]) => post({ name, args })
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
