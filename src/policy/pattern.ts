import { RE2JS } from '@bufbuild/re2'
import { Cache } from '../base/cache'
import { LIMITS } from '../base/limits'
import type { Meter } from './work'

const MAX_INSTRUCTIONS = 5000
const compiled = new Cache<RE2JS>(4 * MAX_INSTRUCTIONS)

const sizeOf = (pattern: RE2JS): number => pattern.re2().prog.numInst()

/** A tenant's regular expression, on RE2: the built-in `RegExp` backtracks, and one pattern could stall the isolate. */
export function compilePattern(source: string): RE2JS {
  if (source.length > LIMITS.patternLength) throw new Error(`a pattern may have ${LIMITS.patternLength} characters`)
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
    pattern = compilePattern(source)
    compiled.set(source, pattern, sizeOf(pattern) + 200)
  }
  // Compiling is paid for on every use: a warm cache must not change a verdict.
  meter.spend(source.length + (sizeOf(pattern) * (text.length + 32)) / 32)
  return pattern.test(text)
}
