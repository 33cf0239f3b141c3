import { createInterface } from 'node:readline/promises'
import { type Json, parseJson } from '../base/json'
import { messageOf } from '../base/problem'
import type { Interlock } from '../sdk/interlock'
import { type Command, defineCommand, type Options, Refusal, type Report, type Values } from './command'
import { CONNECTION_OPTIONS, guardFrom } from './connection'
import { readText } from './read-file'
import { columns, printLines } from './terminal'

// What the commands that talk to a guard have in common.

interface RemoteCommand<Specs extends Options, Args extends readonly string[]> {
  readonly summary: string
  readonly args?: Args
  readonly options?: Specs
  run(guard: Interlock, args: Given<Args>, options: Values<Specs>): Promise<Report>
}

type Given<Args> = { [Index in keyof Args]: Args[Index] extends `[${string}]` ? string | undefined : string }

export const remoteCommand = <const Specs extends Options, const Args extends readonly string[] = []>(
  command: RemoteCommand<Specs, Args>,
): Command =>
  defineCommand({
    ...command,
    options: { ...command.options, ...CONNECTION_OPTIONS },
    run: (options, args) => command.run(guardFrom(options), args as Given<Args>, options as Values<Specs>),
  })

export const done = (json: unknown, ...lines: string[]): Report => ({ ok: true, json, lines })

/** Every item of a list, as a table with one column for each of `headings`. */
export async function listing<Item>(
  pages: AsyncIterable<Item>,
  headings: readonly string[],
  row: (item: Item) => string[],
): Promise<Report> {
  const items = await collect(pages)
  return { ok: true, json: { items }, lines: items.length > 0 ? columns([headings, ...items.map(row)]) : ['None.'] }
}

export async function collect<Item>(pages: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = []
  for await (const item of pages) items.push(item)
  return items
}

export const COMMENT_OPTION = {
  comment: { type: 'string', short: 'm', value: 'TEXT', help: 'Why, for the record' },
} as const satisfies Options

export const YES_OPTION = {
  yes: { type: 'boolean', short: 'y', help: 'Do not ask. It never asks unless standard input is a terminal' },
} as const satisfies Options

/** Shows a person at a terminal what is about to happen, and asks. Gives the lines that are still to be shown. */
export async function confirm(lines: string[], question: string, yes = false): Promise<string[]> {
  if (yes || !process.stdin.isTTY) return lines
  printLines(lines, process.stderr)
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '')
  terminal.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new Refusal('Nothing was changed.')
  return []
}

/** The value of an option that takes JSON, or `@FILE` for a file of it. */
export async function jsonOption<Value extends Json>(
  name: string,
  text: string | undefined,
): Promise<Value | undefined> {
  if (text === undefined) return undefined
  const source = text.startsWith('@') ? await readText(text.slice(1)) : text
  try {
    // The guard checks its shape.
    return parseJson(source) as Value
  } catch (error) {
    throw new Error(`--${name} takes JSON, or @FILE. ${messageOf(error)}`)
  }
}

/** The values of an option that may be repeated, or given as one list with commas. */
export const listOption = (values: readonly string[] | undefined): string[] | undefined =>
  values?.flatMap((value) => value.split(',').map((item) => item.trim())).filter(Boolean)
