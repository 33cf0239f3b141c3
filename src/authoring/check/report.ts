import { hiddenCharacters } from '../../base/hidden'
import { type Code, ERRORS } from './codes'

export type Path = readonly (string | number)[]

export interface Position {
  readonly line: number
  readonly column: number
}

export interface Finding {
  readonly code: string
  readonly severity: 'error' | 'warning'
  /** Dotted, such as `streams.payables.contracts.pay.require.0.that`. Empty for the whole document. */
  readonly path: string
  readonly line?: number
  readonly column?: number
  readonly message: string
  readonly fix?: string
  /** Steps, in order, that show the loophole. */
  readonly example?: string[]
}

export interface Detail {
  readonly message: string
  readonly fix: string
  readonly example?: readonly string[]
  /** Where the path alone does not say. */
  readonly position?: Position
}

export const MAX_PER_SEVERITY = 200
/** One mistake can be met many times, through aliases or inheritance. */
const MAX_ERRORS_MET = 5000
const MAX_TEXT = 600
const MAX_EXAMPLE_STEPS = 24

/** Ends the check: the policy is refused already, and more errors would help nobody. */
export class EnoughErrors extends Error {}

/** Collects findings, each once, up to a limit. */
export class Report {
  /** Maps a path to the one the author wrote, and to its place. Set as the document becomes known. */
  locate: (path: Path) => { path: Path; position?: Position } = (path) => ({ path })
  readonly #found = { error: new Map<string, Finding>(), warning: new Map<string, Finding>() }
  readonly #omissions = new Set<string>()
  #errorsMet = 0

  get failed(): boolean {
    return this.#found.error.size > 0
  }

  add(code: Code, at: Path, { message, fix, example, position }: Detail): void {
    const severity = (ERRORS as readonly Code[]).includes(code) ? 'error' : 'warning'
    const found = this.#found[severity]
    if (found.size === MAX_PER_SEVERITY || (severity === 'error' && ++this.#errorsMet > MAX_ERRORS_MET)) {
      this.omit(`Only the first ${found.size} ${severity}s are listed.`)
      if (severity === 'error') throw new EnoughErrors()
      return
    }
    const located = this.locate(at)
    const path = printable(located.path.join('.'))
    const finding: Finding = {
      code,
      severity,
      path,
      ...(position ?? located.position ?? { line: 1, column: 1 }),
      message: printable(message),
      fix: printable(fix),
      ...(example?.length ? { example: abridge(example).map(printable) } : {}),
    }
    found.set(`${code} ${path} ${finding.line} ${finding.message}`, finding)
  }

  /** Says that the list is not the whole story. */
  omit(message: string): void {
    this.#omissions.add(message)
  }

  get findings(): Finding[] {
    const fix = 'Mend what is listed, or split the stream, and check again.'
    return [...this.#found.error.values(), ...this.#found.warning.values()]
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0))
      .concat(
        [...this.#omissions].map((message) => ({ code: 'incomplete', severity: 'warning', path: '', message, fix })),
      )
  }
}

const abridge = (steps: readonly string[]): readonly string[] =>
  steps.length > MAX_EXAMPLE_STEPS ? [...steps.slice(0, MAX_EXAMPLE_STEPS - 5), '…', ...steps.slice(-4)] : steps

const HIDDEN = hiddenCharacters()

/** Findings quote the author's text, and end up in terminals and logs. */
export function printable(text: string): string {
  const short = text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text
  return short.toWellFormed().replace(HIDDEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
}
