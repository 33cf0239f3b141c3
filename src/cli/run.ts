import { CommanderError, Option as Flag, InvalidArgumentError, Command as Program } from 'commander'
import { GuardError } from '../api/errors'
import { messageOf } from '../base/problem'
import { PRODUCT } from '../base/product'
import { type Command, type Group, type Option, Refusal } from './command'
import { printLines } from './terminal'

export type CommandTable = Readonly<Record<string, () => Promise<{ default: Command | Group }>>>

const EXIT_CODES =
  '\nExit codes: 0 ok, 1 a check failed or the guard refused, 2 bad usage, unreadable input or no answer.'

/** Runs one command line and gives its exit code. */
export async function runCli(commands: CommandTable, args: string[]): Promise<number> {
  try {
    return await dispatch(commands, args[0] === 'help' ? [...args.slice(1), '--help'] : args)
  } catch (error) {
    // Commander throws after it has printed the help or the version.
    if (error instanceof CommanderError) return 0
    const problem = error instanceof GuardError ? error.problem : undefined
    const message = problem
      ? `The guard refused (${problem.status} ${problem.code}): ${problem.detail}`
      : messageOf(error)
    const causes = error instanceof AggregateError ? error.errors : [message]
    printLines(
      causes.map((cause) => `interlock: ${cause}`),
      process.stderr,
    )
    if (args.includes('--json')) printLines([JSON.stringify({ error: message, problem })])
    // A guard that is failing has not said no.
    return error instanceof Refusal || (problem && problem.status < 500) ? 1 : 2
  }
}

async function dispatch(commands: CommandTable, args: string[]): Promise<number> {
  let exitCode = 0
  let rest: string[] | undefined

  function register(parent: Program, name: string, command: Command | Group, prefix = parent.name()): void {
    const program = parent.command(name).description(command.summary)
    if ('commands' in command) {
      for (const [each, member] of Object.entries(command.commands))
        register(program, each, member, `${prefix} ${name}`)
      return
    }
    for (const arg of command.args ?? []) program.argument(arg.startsWith('[') ? arg : `<${arg}>`)
    const flags = Object.entries(command.options).map(([long, option]) => [long, flagOf(long, option, args)] as const)
    for (const [, flag] of flags) program.addOption(flag)
    if (command.rest) program.addHelpText('after', `\nAfter --, COMMAND...  ${command.rest}`)
    const required = flags.flatMap(([, flag]) => (flag.mandatory ? flag.flags : []))
    program
      .option('--json', 'Print the result as JSON')
      .usage(
        [...(command.args ?? []), ...required, '[options]', ...(command.rest ? ['[-- COMMAND...]'] : [])].join(' '),
      )
      .exitOverride((error) => refuse(error, ` Usage: ${prefix} ${name} ${program.usage()}`))
      .action(async () => {
        const values = flags.map(([long, flag]) => [long, program.getOptionValue(flag.attributeName())])
        const report = await command.run(Object.fromEntries(values), program.args, rest)
        if (!report) return
        printLines(program.getOptionValue('json') ? [JSON.stringify(report.json)] : report.lines)
        exitCode = report.ok ? 0 : 1
      })
  }

  const root = new Program('interlock')
    .version(PRODUCT.version, '--version')
    .enablePositionalOptions()
    .addHelpText('after', EXIT_CODES)
    .configureOutput({ writeErr: (help) => process.stdout.write(help), outputError: () => {} })
    .exitOverride((error) => refuse(error))

  // Only the command that runs is loaded. The overview and a suggestion for a misspelt name need them all.
  const [first = ''] = args
  const isKnown = Object.hasOwn(commands, first)
  let own = isKnown ? args : args.slice(0, 1)
  for (const [name, load] of Object.entries(commands)) {
    if (isKnown ? name !== first : first === '--version') continue
    const { default: command } = await load()
    const end = 'rest' in command ? own.indexOf('--') : -1
    if (end > 0) [own, rest] = [own.slice(0, end), own.slice(end + 1)]
    register(root, name, command)
  }
  if (rest?.length === 0) throw new Error('Give a command after --.')
  await root.parseAsync(own, { from: 'user' })
  return exitCode
}

function refuse(error: CommanderError, usage = ''): never {
  if (error.exitCode === 0 || error.code === 'commander.help') throw error
  const cause = error.message.replace(/^error: /, '').replace(/\n/g, ' ')
  throw new Error(cause.replace(/(?<![.)])$/, '.') + usage)
}

function flagOf(long: string, option: Option, args: readonly string[]): Flag {
  const { type, short, value = 'VALUE', choices, multiple } = option
  const flag = new Flag(`${short ? `-${short}, ` : ''}--${long}${type === 'string' ? ` <${value}>` : ''}`, option.help)
  // `--no-key` is a switch of its own, and not the opposite of `--key`.
  flag.negate = false
  flag.default(option.default).makeOptionMandatory(option.required === true)
  if (type === 'boolean') return flag
  if (choices) return flag.choices(choices)
  return flag.argParser((text, earlier: string | string[] = []) => {
    // Commander would take the `--halt` of `--comment --halt` for the comment.
    if (/^-./.test(text) && args.includes(text))
      throw new InvalidArgumentError(`Write a value that starts with a dash as --${long}=${text}.`)
    return multiple ? [...earlier, text] : text
  })
}
