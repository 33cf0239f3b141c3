import { Composer, CST, type Document, Lexer, LineCounter, type ParsedNode, Parser } from 'yaml'
import { LIMITS } from '../../base/limits'
import type { Code } from './codes'
import type { Position, Report } from './report'

// More than an ordinary policy of 1 MiB has, and few enough that their tree fits in an isolate's memory.
const MAX_TOKENS = 500_000
const MAX_VALUES = 120_000
const MAX_SYNTAX_ERRORS = 100

const STARTS_VALUE = /^(?:doc-start|doc-end|scalar|alias|.*-quoted-scalar|flow-.*-start|seq-item-ind|explicit-key-ind)$/

export const QUOTE_IT = 'Put the whole value in double quotes, or on its own lines under `>-`.'

export interface Syntax {
  readonly root: ParsedNode
  readonly text: string
  position(offset: number): Position
}

/** Parses YAML, of which JSON is a part, to a tree. Gives nothing if the text has no single meaning. */
export function parseSyntax(source: string, report: Report): Syntax | undefined {
  const text = source.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')
  const lines = new LineCounter()
  const position = positionIn(lines)
  const refuse = (code: Code, offset: number, message: string, fix: string): undefined =>
    void report.add(code, [], { message, fix, position: position(offset) })

  lines.addNewLine(0)
  if (text.includes('\0')) {
    return refuse('bad-text', 0, 'The text holds NUL characters, as a UTF-16 file does.', 'Save it as UTF-8.')
  }

  // Depth is checked token by token, because the composer recurses.
  const parser = new Parser(lines.addNewLine)
  const tokens: CST.Token[] = []
  let count = 0
  let values = 0
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme))
    if (parser.stack.length > LIMITS.jsonDepth + 2) {
      const message = `The file is nested past the depth limit of ${LIMITS.jsonDepth}.`
      return refuse('too-deep', parser.offset, message, 'Flatten it, or close the brackets left open.')
    }
    if (STARTS_VALUE.test(CST.tokenType(lexeme) ?? '')) values++
    if (++count > MAX_TOKENS || values > MAX_VALUES) {
      const excess = values > MAX_VALUES ? `${MAX_VALUES} keys and values` : `${MAX_TOKENS} tokens`
      return refuse('too-large', parser.offset, `The file has over ${excess}.`, 'Shorten its lists and schemas.')
    }
  }
  tokens.push(...parser.end())

  // The library's check for duplicate keys is quadratic; `readValue` has its own.
  const composer = new Composer({ schema: 'core', merge: false, uniqueKeys: false, resolveKnownTags: false })
  limitErrors(composer)
  const documents: Document.Parsed[] = []
  for (const document of composer.compose(withFewErrors(tokens), true, text.length)) {
    if (!isBlank(document) && documents.push(document) > 1) break
  }
  const [first, second] = documents
  // Later errors are mostly echoes of the first on their line.
  const reported = new Set<number>()
  for (const { message, pos } of first?.errors ?? []) {
    const { line } = position(pos[0])
    if (reported.has(line)) continue
    reported.add(line)
    const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line])
    refuse('syntax', pos[0], `This is not valid YAML or JSON: ${message}.`, syntaxFix(written))
  }
  if (reported.size > 0) return undefined
  if (second) {
    const message = 'The text holds several YAML documents, and must be one.'
    return refuse('several-documents', second.range[0], message, 'Remove the `---` and join them.')
  }
  if (!first?.contents) return refuse('syntax', 0, 'The file is empty.', 'Start with `version: 1`.')
  return { root: first.contents, text, position }
}

const positionIn =
  (lines: LineCounter) =>
  (offset: number): Position => {
    const { line, col } = lines.linePos(offset)
    return { line, column: col }
  }

/** The library makes an `Error`, with its stack, for each one, and has no setting to stop. */
function limitErrors(composer: Composer): void {
  const record: (...details: unknown[]) => void = Reflect.get(composer, 'onError')
  let left = MAX_SYNTAX_ERRORS
  Reflect.set(composer, 'onError', (at: unknown, code: string, message: string, warning?: boolean) => {
    if (!warning && left-- > 0) record(at, code, message)
  })
}

function withFewErrors(tokens: readonly CST.Token[]): CST.Token[] {
  let left = MAX_SYNTAX_ERRORS
  return tokens.filter(({ type }) => type !== 'error' || left-- > 0)
}

const isBlank = ({ contents, errors }: Document.Parsed): boolean =>
  errors.length === 0 && (!contents || (contents.range[0] === contents.range[1] && !contents.tag))

function syntaxFix(line: string): string {
  if (line.startsWith('```')) return 'Remove the Markdown fence around the text.'
  if (/(?:^ *|:)\u00a0/.test(line)) return 'This line has a no-break space. Type an ordinary space in its place.'
  if (/^ *\t/.test(line) && !line.includes('"')) return 'Indent with spaces: YAML does not allow tabs.'
  if (/(?:^|\s)\/[/*]/.test(line)) return 'Start a comment with #.'
  if (/\b(?:that|message|resource|once|sum|key|by): |: .*(?:: |[!&|?])/.test(line.slice(0, 500))) {
    return `YAML gives ! & * [ { ' " and ": " a meaning of their own. ${QUOTE_IT}`
  }
  return 'Check the indentation, commas, quotes and brackets on this line and the one before.'
}
