import { resolve } from 'node:path'
import { SECOND } from '../../base/duration'
import { messageOf } from '../../base/problem'
import { defineCommand } from '../command'
import { DEFAULT_PORT } from '../connection'
import { consoleLink, type Demo, demoLines, demoVariables, seedDemo } from '../dev/demo-tenant'
import { readOrCreateState } from '../dev/state'
import { columns, printLines } from '../terminal'

export default defineCommand({
  summary: 'Run a guard on this machine, with a demo tenant',
  options: {
    port: { type: 'string', value: 'N', default: DEFAULT_PORT, help: 'The port on 127.0.0.1; 0 takes any free one' },
    state: { type: 'string', value: 'DIR', default: '.interlock', help: 'Where data and secrets are kept' },
  },

  async run(options) {
    const port = Number(options.port)
    if (!/^\d+$/.test(options.port) || port > 65535) {
      throw new Error(`--port takes a number from 0 to 65535, not "${options.port}".`)
    }
    if (!options.state) throw new Error('--state takes the path of a folder.')
    const state = resolve(options.state)
    const ownToken = process.env.INTERLOCK_ROOT_TOKEN?.trim() || undefined

    if (process.env.npm_lifecycle_event) exitWithParent()
    const { packagedBuild, startLocalGuard } = await import('../dev/local-guard')
    const { url, rootToken } = await startLocalGuard(packagedBuild(), { port, state, rootToken: ownToken })
    const demo = await readOrCreateState<Demo>(state, 'demo', () => seedDemo({ url, key: rootToken })).catch(
      (error) => {
        printLines([`The guard is running without a demo tenant. ${messageOf(error)}`], process.stderr)
        return undefined
      },
    )

    return {
      ok: true,
      json: {
        url,
        state,
        root_token: ownToken ? undefined : rootToken,
        ...(demo && { ...demo, console: consoleLink(url, demo), env: demoVariables(url, demo) }),
      },
      lines: [
        `Interlock is running at ${url}`,
        '',
        ...columns([
          ['state', state],
          ['root token', ownToken ? 'the value of INTERLOCK_ROOT_TOKEN' : rootToken],
        ]),
        '',
        ...(demo ? [...demoLines(url, demo), ''] : []),
        'Ctrl-C stops it. The data and the keys stay for the next start.',
      ],
    }
  },
})

/** npm passes a signal only to the shell between it and us, and that shell dies without passing it on. */
function exitWithParent(): void {
  const parent = process.ppid
  setInterval(() => process.ppid === parent || process.exit(), SECOND / 4).unref()
}
