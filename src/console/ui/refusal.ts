import type { Problem, ProblemCode } from '../../base/problem'
import { titled } from './words'

// The API's refusals are written for programmers. These are the same ones for someone who has filled in a form.

export interface FieldError {
  /** The name of the form's field. */
  readonly name: string
  readonly label: string
  readonly message: string
}

const LABELS: Readonly<Record<string, string>> = { ttl: 'Duration', grace: 'Grace period' }

const PHRASES: readonly (readonly [RegExp, string])[] = [
  [/^Invalid input: expected \w+, received undefined$|^Too small: expected \w+ to have >=1 \w+$/, 'Fill this in'],
  [/^Invalid input: expected int,.*/, 'Enter a whole number'],
  [/^Invalid input: expected number,.*/, 'Enter a number, in digits'],
  [/^Too small: expected \w+ to be >=(\S+)$/, 'Enter $1 or more'],
  [/^Too small: expected \w+ to be >(\S+)$/, 'Enter more than $1'],
  [/^Too big: expected \w+ to be <=(\S+)$/, 'Enter $1 or less'],
  [/^Too big: expected \w+ to have <=(\d+) (\w+)$/, 'Use at most $1 $2'],
  [/^Invalid option:.*/, 'Choose one of the options'],
  [/^Invalid ISO.*/, 'Enter a date'],
  [/^Expected /, 'Enter '],
]

export function fieldErrors(problem: Problem | undefined): FieldError[] {
  const errors = (problem?.extra?.errors ?? []) as readonly { path: string; message: string; label?: string }[]
  return errors.map(({ path, message, label }) => {
    const [, name = ''] = path.split('.')
    const [pattern, phrase] = PHRASES.find(([pattern]) => pattern.test(message)) ?? []
    return {
      name,
      label: label ?? (Object.hasOwn(LABELS, name) ? LABELS[name] : undefined) ?? titled(name),
      message: `${pattern && phrase ? message.replace(pattern, phrase) : message}.`,
    }
  })
}

const listIn = ({ extra }: Problem, member: string): string[] => (extra?.[member] ?? []) as string[]

const REWORDED: Partial<Record<ProblemCode, (problem: Problem) => string>> = {
  'halt-required': (problem) =>
    `Open runs would not honour ${listIn(problem, 'limits').join(', ')}. To go ahead, tick the box that halts them.`,
  'history-lost': (problem) => `${listIn(problem, 'lost').join(' ')} To go ahead, tick the box that accepts this.`,
  'idempotency-mismatch': () => 'This form has been sent already, with other values. See what it did, then try again.',
  'bad-cursor': () => 'This list has changed since the link was made. Start again from its first page.',
}

const JARGON: readonly (readonly [RegExp, string])[] = [
  [/^ttl is over this stream's max_ttl of/, 'In this stream a grant lasts at most'],
  [/^The text is not JSON: /, 'That is not valid JSON: '],
  [/ Send it as a string\.$/, ''],
]

export function inWords(problem: Problem): string {
  const errors = fieldErrors(problem)
  if (errors.length > 0) return errors.map(({ label, message }) => (label ? `${label}: ${message}` : message)).join(' ')
  const reworded = REWORDED[problem.code]?.(problem)
  return reworded ?? JARGON.reduce((text, [pattern, words]) => text.replace(pattern, words), problem.message)
}
