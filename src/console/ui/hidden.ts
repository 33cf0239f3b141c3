import { hiddenCharacters, isLookalike, LIKE_LATIN } from '../../base/hidden'
import { escapeCharacter } from '../../base/json'

const HIDDEN = hiddenCharacters('\t\n')
const RUN_OF_HIDDEN = new RegExp(String.raw`(${HIDDEN.source})\1*`, 'gu')

export interface Piece {
  readonly kind: 'plain' | 'hidden' | 'lookalike'
  /** For hidden characters, a label such as `U+200B ×3`. */
  readonly text: string
}

/** Splits text so that nothing in it can be shown as something else, or not at all. */
export function piecesOf(text: string): Piece[] {
  return split(text, RUN_OF_HIDDEN, hiddenPiece).flatMap((piece) =>
    piece.kind === 'plain' && LIKE_LATIN.test(piece.text) ? split(piece.text, /\p{L}+/gu, lookalikePiece) : piece,
  )
}

function split(text: string, pattern: RegExp, mark: (match: string) => Piece | undefined): Piece[] {
  const pieces: Piece[] = []
  let end = 0
  for (const { 0: match, index } of text.matchAll(pattern)) {
    const marked = mark(match)
    if (!marked) continue
    pieces.push({ kind: 'plain', text: text.slice(end, index) }, marked)
    end = index + match.length
  }
  pieces.push({ kind: 'plain', text: text.slice(end) })
  return pieces.filter((piece) => piece.text !== '')
}

function hiddenPiece(run: string): Piece {
  const code = (run.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')
  const count = [...run].length
  return { kind: 'hidden', text: count === 1 ? `U+${code}` : `U+${code} ×${count}` }
}

const lookalikePiece = (word: string): Piece | undefined =>
  isLookalike(word) ? { kind: 'lookalike', text: word } : undefined

export const isPlain = (text: string): boolean => piecesOf(text).every(({ kind }) => kind === 'plain')

/** JSON with every hidden character escaped, for a form field, where nothing can be marked. */
export const visibleJson = (value: unknown): string => JSON.stringify(value, null, 2).replace(HIDDEN, escapeCharacter)
