import { parseArgs } from 'node:util'
import { GuardError } from '../api/errors'
import { didYouMean } from '../authoring/check/suggest'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { type Command, type Group, type Options, Refusal, type Values } from './command'
import { COMMON_OPTIONS, commandHelp, overview, usage } from './help'
import { printLines } from './terminal'

export type CommandTable = Readonly<Record<string, () => Promise<{ default: Command | Group }>>>

const HELP = ['help', '--help', '-h']

/** Runs one command line and gives its exit code. */
export async function runCli(commands: CommandTable, args: string[]): Promise<number> {
  try {
    if (args[0] === '--version') return print([PRODUCT.version])
    return await dispatch(commands, args[0] === 'help' ? [...args.slice(1), '--help'] : args, [])
  } catch (error) {
    const problem = error instanceof GuardError ? error.problem : undefined
    const message = problem
      ? `The guard refused (${problem.status} ${problem.code}): ${problem.detail}`
      : messageOf(error)
    const causes = error instanceof AggregateError ? error.errors : [message]
    printLines(
      causes.map((cause) => `interlock: ${cause}`),
      process.stderr,
    )
    if (args.includes('--json')) print([JSON.stringify({ error: message, problem })])
    // A guard that is failing has not said no.
    return error instanceof Refusal || (problem && problem.status < 500) ? 1 : 2
  }
}

/** `words` are those that have led to this table. */
async function dispatch(commands: CommandTable, [name, ...rest]: string[], words: string[]): Promise<number> {
  if (name === undefined || HELP.includes(name)) {
    const loaded = Object.entries(commands).map(async ([each, load]) => [each, (await load()).default] as const)
    return print(overview(await Promise.all(loaded), ['interlock', ...words].join(' ')))
  }
  const path = [...words, name]
  const load = Object.hasOwn(commands, name) ? commands[name] : undefined
  if (!load) {
    const known = Object.keys(commands)
    throw new Error(
      `There is no command "${path.join(' ')}".${didYouMean(name, known) || ` Use one of: ${known.join(', ')}.`}`,
    )
  }
  const found = (await load()).default
  if ('run' in found) return runCommand(path.join(' '), found, rest)
  const members = Object.entries(found.commands).map(([each, command]) => [each, async () => ({ default: command })])
  return dispatch(Object.fromEntries(members), rest, path)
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
  for (const [option, { choices }] of Object.entries(command.options)) {
    const value = values[option]
    if (typeof value === 'string' && choices?.includes(value) === false) {
      throw misuse(`--${option} takes one of ${choices.join(', ')}, not "${value}".`)
    }
  }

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
