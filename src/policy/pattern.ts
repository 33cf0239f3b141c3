import { RE2JS } from '@bufbuild/re2'
import { Cache } from '../base/cache'
import { LIMITS } from '../base/limits'
import type { Meter } from './work'

const MAX_INSTRUCTIONS = 5000
const compiled = new Cache<RE2JS>(4 * MAX_INSTRUCTIONS)

export const sizeOf = (pattern: RE2JS): number => pattern.re2().prog.numInst()

const MAX_FOLDING_WORK = LIMITS.work / 10
/** A refused pattern is not cached, and finding out may have taken as long as the largest that is allowed. */
const REFUSAL_WORK = LIMITS.work / 2

const IGNORES_CASE = /\(\?[a-zA-Z]*i/
const WIDE_CLASS = /\\[pP]|-(?:\\x\{([\da-fA-F]+)\}|\\u([\da-fA-F]{4})|(\P{ASCII}))/gu

/** To ignore case, RE2 visits every character of every class while it compiles. */
function foldingWork(source: string): number {
  if (!IGNORES_CASE.test(source)) return 0
  let work = 0
  for (const [, braced, hex = braced, last] of source.matchAll(WIDE_CLASS)) {
    work += (hex ? Number.parseInt(hex, 16) : (last?.codePointAt(0) ?? 4096)) / 2
  }
  return work
}

/** A tenant's regular expression, on RE2: the built-in `RegExp` backtracks, and one pattern could stall the isolate. */
export function compilePattern(source: string): RE2JS {
  if (source.length > LIMITS.patternLength) throw new Error(`a pattern may have ${LIMITS.patternLength} characters`)
  if (foldingWork(source) > MAX_FOLDING_WORK) throw new Error('the pattern ignores case over too many characters')
  // JSON Schema spells a code point \uFFFF where RE2 spells it \x{FFFF}.
  const pattern = RE2JS.compile(
    source.replace(/\\(?:u([\da-fA-F]{4})|.)/g, (all, code) => (code ? `\\x{${code}}` : all)),
  )
  if (sizeOf(pattern) > MAX_INSTRUCTIONS) throw new Error('the pattern repeats too much; lower its {n,m} counts')
  return pattern
}

export function matches(source: string, text: string, meter: Meter): boolean {
  let pattern = compiled.get(source)
  if (!pattern) {
    try {
      pattern = compilePattern(source)
    } catch (error) {
      meter.spend(REFUSAL_WORK)
      throw error
    }
    compiled.set(source, pattern, sizeOf(pattern) + 200)
  }
  // Compiling is paid for on every use: a warm cache must not change a verdict.
  meter.spend(source.length + foldingWork(source) + (sizeOf(pattern) * (text.length + 32)) / 32)
  return pattern.test(text)
}
