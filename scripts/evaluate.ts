import { parseArgs } from 'node:util'
import { messageOf } from '../src/base/problem'
import { printLines } from '../src/cli/terminal'
import { evaluate } from './evaluation'

function showProgress(done: number, total: number): void {
  if (done % 100 === 0 || done === total) console.error(`Replayed ${done} of ${total} traces.`)
}

try {
  const { values, positionals } = parseArgs({
    options: { list: { type: 'boolean', default: false } },
    allowPositionals: true,
  })
  const [folder, extra] = positionals
  if (folder === undefined || extra !== undefined) throw new Error('Usage: npm run evaluate -- FOLDER [--list]')
  printLines(await evaluate(folder, { list: values.list, onProgress: showProgress }))
} catch (error) {
  printLines(messageOf(error).split('\n'), process.stderr)
  process.exitCode = 1
}
