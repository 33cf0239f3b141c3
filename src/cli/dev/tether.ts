import { type ChildProcess, spawn } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'

/**
 * Ties the workerd that `start` spawns to this process, and gives its id. Miniflare ends it from an exit handler,
 * which never runs if Node is killed or crashes.
 */
export async function tethered<Value>(start: () => Promise<Value>): Promise<[Value, pid: number | undefined]> {
  let pid: number | undefined
  function onChild(message: unknown): void {
    const { process: child } = message as { process: ChildProcess }
    child.once('spawn', () => {
      if (!child.spawnargs.includes('serve')) return
      pid = child.pid
      endWithUs(child)
    })
  }
  subscribe('child_process', onChild)
  try {
    return [await start(), pid]
  } finally {
    unsubscribe('child_process', onChild)
  }
}

/** The shell's `read` returns when our end of its input closes, however we died. Windows ends children by itself. */
function endWithUs(child: ChildProcess): void {
  if (process.platform === 'win32') return
  const watcher = spawn('/bin/sh', ['-c', `read _; kill -9 ${child.pid}`], { stdio: ['pipe', 'ignore', 'ignore'] })
  // Another process may be given the same id later.
  child.once('exit', () => watcher.kill())
}
