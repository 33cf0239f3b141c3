// Plays one example on a guard that lasts as long as it does. With no name, lists them.
import { EXAMPLES } from '../examples'
import { Stage } from '../examples/support/stage'
import { Story } from '../examples/support/story'
import { columns, printable, printLines } from '../src/cli/terminal'
import { startThrowawayGuard } from './throwaway-guard'

const USAGE = ['Usage: npm run example -- NAME', '', ...columns(EXAMPLES.map(({ name, summary }) => [name, summary]))]

/** Terminal styles for a scene's title, and for a good, a waiting and a bad outcome. */
const STYLES = [
  { pattern: /^\S.*/, code: 1 },
  { pattern: /^ {2}(verified|done|checked)/, code: 32 },
  { pattern: /^ {2}pending/, code: 33 },
  { pattern: /^ {2}(denied|refused|not done|failed|violated)/, code: 31 },
]

function narrate(line: string): void {
  const text = printable(line)
  const style = process.stdout.isTTY && process.stdout.hasColors() && STYLES.find(({ pattern }) => pattern.test(text))
  console.log(style ? text.replace(style.pattern, `\x1b[${style.code}m$&\x1b[0m`) : text)
}

const wanted = process.argv.slice(2).join(' ')
const example = EXAMPLES.find(({ name }) => name === wanted)

if (example) {
  printLines([`${example.summary}. Starting a local guard.`])
  const guard = await startThrowawayGuard()
  try {
    await Stage.play(example.play, guard, new Story(narrate))
  } finally {
    await guard.stop()
  }
} else if (['', '--help', '-h'].includes(wanted)) {
  printLines(USAGE)
} else {
  printLines([`There is no example "${wanted}".`, ...USAGE], process.stderr)
  process.exitCode = 2
}
