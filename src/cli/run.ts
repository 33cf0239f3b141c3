import { parseArgs } from 'node:util'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { type Command, type Options, Refusal, type Values } from './command'
import { COMMON_OPTIONS, commandHelp, overview, usage } from './help'
import { printLines } from './terminal'

export type CommandTable = Readonly<Record<string, () => Promise<{ default: Command }>>>

/** Runs one command line and gives its exit code. */
export async function runCli(commands: CommandTable, [name, ...rest]: string[]): Promise<number> {
  if (name === 'help' && rest[0]) return runCli(commands, [rest[0], '--help'])
  try {
    if (name === '--version') return print([PRODUCT.version])
    if (name === undefined || ['help', '--help', '-h'].includes(name)) {
      const loaded = Object.entries(commands).map(async ([each, load]) => [each, (await load()).default] as const)
      return print(overview(await Promise.all(loaded)))
    }
    const load = Object.hasOwn(commands, name) ? commands[name] : undefined
    if (!load) throw new Error(`There is no command "${name}". The commands are: ${Object.keys(commands).join(', ')}.`)
    return await runCommand(name, (await load()).default, rest)
  } catch (error) {
    printLines([`interlock: ${messageOf(error)}`], process.stderr)
    if (rest.includes('--json')) print([JSON.stringify({ error: messageOf(error) })])
    return error instanceof Refusal ? 1 : 2
  }
}

async function runCommand(name: string, command: Command, args: string[]): Promise<number> {
  const misuse = (cause: string): Error => new Error(`${cause} ${usage(name, command)}`)
  const { values, positionals } = parse(command, args, misuse)
  if (values.help) return print(commandHelp(name, command))

  const expected = command.args ?? []
  const missing =
    expected.filter((arg) => !arg.startsWith('['))[positionals.length] ??
    Object.keys(command.options)
      .filter((option) => command.options[option]?.required && values[option] === undefined)
      .map((option) => `--${option}`)[0]
  if (missing) throw misuse(`${missing.replace('...', '')} is missing.`)
  const extra = expected.some((arg) => arg.includes('...')) ? undefined : positionals[expected.length]
  if (extra !== undefined) throw misuse(`Unexpected argument "${extra}".`)

  const report = await command.run(values as Values<Options>, positionals)
  if (!report) return 0
  print(values.json ? [JSON.stringify(report.json)] : report.lines)
  return report.ok ? 0 : 1
}

function parse(
  command: Command,
  args: string[],
  misuse: (cause: string) => Error,
): { values: Record<string, unknown>; positionals: string[] } {
  try {
    return parseArgs({ args, options: { ...command.options, ...COMMON_OPTIONS }, allowPositionals: true })
  } catch (error) {
    // Node follows the cause with advice on arguments that start with a dash, which is rarely the mistake.
    throw misuse(`${messageOf(error).split(/\.\s/)[0]}.`)
  }
}

function print(lines: readonly string[]): 0 {
  printLines(lines)
  return 0
}
