import type { ParameterExpansionPart, ParsedScript, SyntaxNode, Word, WordPart } from 'unbash'
import { isKnown, UNKNOWN } from './paths'

/** What a word's expansions need from the shell around it. */
export interface Expander {
  variable(name: string): readonly string[] | undefined
  /** Visits a substituted script, and gives what it may print, if that is known. */
  substitute(script: ParsedScript | undefined): readonly string[] | undefined
  /** Visits the commands inside a node whose value is not worked out. */
  visit(node: SyntaxNode): void
}

export interface Expanded {
  /** Each value that the word may take, or several where it splits. */
  readonly values: readonly string[]
  readonly dynamic: boolean
}

/** Past this many values, a word or a folder is unknown. */
export const MAX_VALUES = 64
const MAX_LENGTH = 4096

/** Stands for a value that is not known, but is a number or a plain name. */
export const PLAIN = '0'

export function expand(word: Pick<Word, 'value' | 'parts'>, shell: Expander): Expanded {
  let dynamic = false

  function join(parts: readonly WordPart[], quoted: boolean): readonly string[] {
    return parts.reduce<readonly string[]>(
      (starts, part) => {
        const ends = valuesOf(part, quoted, parts.length === 1)
        if (starts.length * ends.length > MAX_VALUES) return [UNKNOWN]
        return starts.flatMap((start) => ends.map((end) => start + end))
      },
      [''],
    )
  }

  function valuesOf(part: WordPart, quoted: boolean, alone: boolean): readonly string[] {
    switch (part.type) {
      case 'Literal':
      case 'SingleQuoted':
      case 'AnsiCQuoted':
        return [part.value]
      case 'DoubleQuoted':
      case 'LocaleString':
        return join(part.parts, true)
      case 'Glob':
      case 'ExtendedGlob':
        shell.visit(part)
        return [/[$`]/.test(part.text) ? UNKNOWN + part.text : part.text]
      case 'BraceExpansion':
        shell.visit(part)
        dynamic = true
        return braces(part.text)
    }
    dynamic = true
    const values = inferred(part, shell)
    // A variable that doubles itself in each statement must not fill the memory.
    if (!values || values.some((value) => value.length > MAX_LENGTH)) return [UNKNOWN + part.text]
    if (quoted || !values.some((value) => isKnown(value) && /\s/.test(value))) return values
    return alone ? values.flatMap((value) => value.trim().split(/\s+/)) : [UNKNOWN + part.text]
  }

  const values = word.parts ? join(word.parts, false) : [word.value]
  return { values, dynamic }
}

function braces(text: string): string[] {
  const inner = text.slice(1, -1)
  if (/[{}$`'"\\]/.test(inner)) return [UNKNOWN + text]
  return inner.includes(',') ? inner.split(',') : inner.split('..').slice(0, 2)
}

function inferred(part: WordPart, shell: Expander): readonly string[] | undefined {
  if (part.type === 'SimpleExpansion') return shell.variable(part.text.slice(1))
  if (part.type === 'CommandExpansion') return shell.substitute(part.script)
  if (part.type === 'ProcessSubstitution') {
    shell.substitute(part.script)
    return ['/dev/fd/63']
  }
  shell.visit(part)
  return part.type === 'ParameterExpansion' ? parameter(part, shell) : [PLAIN]
}

function parameter(part: ParameterExpansionPart, shell: Expander): readonly string[] | undefined {
  const { prefix, operation } = part
  if (prefix) return prefix === '#' ? [PLAIN] : undefined
  // Cutting an extension off leaves a path in its folder.
  const keepsFolder =
    operation?.type === 'Remove' && operation.operator === '%' && /^\.[\w*]+$/.test(operation.operand.text)
  const values = shell.variable(part.parameter)
  const isSet = operation?.type === 'Default' && !operation.operator.endsWith('+') && values?.every(Boolean)
  return !operation || keepsFolder || isSet ? values : undefined
}
