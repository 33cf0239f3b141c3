import type { Command, Group, Option, Options } from './command'
import { columns } from './terminal'

export const COMMON_OPTIONS = {
  json: { type: 'boolean', help: 'Print the result as JSON' },
  help: { type: 'boolean', short: 'h', help: 'Show this help' },
} as const satisfies Options

export function overview(commands: readonly (readonly [string, Command | Group])[], prefix = 'interlock'): string[] {
  return [
    `Usage: ${prefix} COMMAND [options]`,
    '',
    ...columns(commands.map(([name, { summary }]) => [name, summary])),
    '',
    `\`${prefix} COMMAND --help\` lists its options, and \`interlock --version\` prints the version.`,
    'Exit codes: 0 ok, 1 a check failed or the guard refused, 2 bad usage, unreadable input or no answer.',
  ]
}

const flag = (name: string, { type, choices, value = choices?.join('|') ?? 'VALUE' }: Option): string =>
  type === 'string' ? `--${name} ${value}` : `--${name}`

export function usage(name: string, { args = [], options }: Command): string {
  const required = Object.entries(options).filter(([, option]) => option.required)
  return ['Usage: interlock', name, ...args, ...required.map((entry) => flag(...entry)), '[options]'].join(' ')
}

export function commandHelp(name: string, command: Command): string[] {
  const rows = Object.entries<Option>({ ...command.options, ...COMMON_OPTIONS }).map(
    ([long, option]): [string, string] => [
      (option.short ? `-${option.short}, ` : '') + flag(long, option),
      option.default === undefined ? option.help : `${option.help}. Default: ${option.default}`,
    ],
  )
  return [usage(name, command), '', `${command.summary}.`, '', ...columns(rows)]
}
