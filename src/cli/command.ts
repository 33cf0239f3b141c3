export interface Option {
  readonly type: 'string' | 'boolean'
  readonly help: string
  /** What the help calls a string's value, such as `FILE`. */
  readonly value?: string
  readonly short?: string
  readonly default?: string
  /** The only values that it takes. */
  readonly choices?: readonly string[]
  readonly multiple?: true
  readonly required?: true
}

export type Options = Readonly<Record<string, Option>>

type Text<Spec> = Spec extends { choices: readonly (infer Choice)[] } ? Choice : string

type Value<Spec extends Option> = Spec['type'] extends 'boolean'
  ? boolean | undefined
  : Spec extends { multiple: true }
    ? string[] | undefined
    : Spec extends { default: string } | { required: true }
      ? Text<Spec>
      : Text<Spec> | undefined

export type Values<Specs extends Options> = { readonly [Name in keyof Specs]: Value<Specs[Name]> }

/** What a command found, in both forms. `runCli` prints one of them, escaped for a terminal. */
export interface Report {
  /** False gives exit code 1. */
  readonly ok: boolean
  readonly json: unknown
  readonly lines: readonly string[]
}

export interface Command<Specs extends Options = Options> {
  readonly summary: string
  /** As the help shows them, which also sets how many are taken: `FILE`, `[FILE]` or `FILE...`. */
  readonly args?: readonly string[]
  /** If it takes another program's command line after `--`: what that is, for the help. */
  readonly rest?: string
  readonly options: Specs
  /** Gives no report if standard output carries something else, such as a protocol. */
  run(options: Values<Specs>, args: string[], rest?: string[]): Promise<Report | undefined>
}

/** Commands that share their first word, such as `keys add` and `keys revoke`. */
export interface Group {
  readonly summary: string
  readonly commands: Readonly<Record<string, Command>>
}

export const defineCommand = <const Specs extends Options>(command: Command<Specs>): Command =>
  command as unknown as Command

/** Ends a command with exit code 1: a check failed. So does the guard's refusal. Any other error gives 2. */
export class Refusal extends Error {}
