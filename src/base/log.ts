import { messageOf } from './problem'

type Fields = Readonly<Record<string, string | number | undefined>>

/** One JSON line. Pass ids and codes only: logs are kept elsewhere, and erasure does not reach them. */
export const log = (event: string, fields: Fields): void => console.log(JSON.stringify({ event, ...fields }))

export function logError(event: string, error: unknown, fields: Fields = {}): void {
  // A parser's message quotes the text that it choked on.
  const cause = error instanceof SyntaxError ? error.name : messageOf(error).slice(0, 500)
  console.error(JSON.stringify({ event, ...fields, error: cause }))
}
