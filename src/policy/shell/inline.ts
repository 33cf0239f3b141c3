import type { Effects } from './programs'
import { isPython, optionValues } from './wrappers'

// A program in another language is not parsed. This finds only the plainest calls in it, with a literal path or command.

/** The program that an interpreter is given as text. Undefined if it reads one from an input that is not known. */
export function codeOf(name: string, args: readonly string[], input: string | undefined): string | undefined {
  if (/^g?awk$/.test(name)) return ` ${args.join(' ')}`
  if (!isPython(name) && !/^(?:node|perl|ruby|php)$/.test(name)) return ''
  const [given] = optionValues(args, /^(?:-[a-zA-Z]?[ce]|-[pr]|--eval)$/)
  const script = args.find((arg) => !/^-[a-zA-Z]$|^--$/.test(arg)) ?? '-'
  return given ?? (/^(?:-|\/dev\/(?:stdin|fd\/\d+))$/.test(script) ? input : '')
}

const LITERAL = String.raw`\(\s{0,8}(?:(?:[\w.]{0,16}expanduser|[\w.]{0,16}Path)\()?[rf]?(["'])((?:(?!\1).){1,512})\1\)?`
const calls = (names: string, after = ''): RegExp => new RegExp(String.raw`\b(?:${names})${LITERAL}${after}`, 'g')

const DELETES = [
  calls(String.raw`rmtree|os\.remove|removedirs|(?:unlink|rmdir|rm)(?:Sync)?|rm_rf`),
  calls('Path', String.raw`\.(?:unlink|rmdir)`),
]
const CHANGES = [
  calls('open', String.raw`,\s{0,8}(?:mode=)?["'][wa]`),
  calls('(?:write|append)File(?:Sync)?'),
  calls('Path', String.raw`\.write_`),
]
const READS = [calls('open|readFile(?:Sync)?'), calls('Path', String.raw`(?:\.expanduser\(\))?\.read_`)]
const SHELLS = [calls(String.raw`system|popen|execSync|subprocess\.\w{1,16}`)]
const SPAWNS = /\bsubprocess\.\w{1,16}\(\s{0,8}\[((?:\s{0,8}(?:"[^"']{0,256}"|'[^"']{0,256}'),?){1,16})\s{0,8}\]/g
const DELETES_HOME =
  /\b(?:rmtree|rmSync)\([^()]{0,32}(?:\([^()]{0,16}\)\.)?(?:home\(\)|homedir\(\)|HOME["'\]]{0,2})\s{0,8}[,)]/

const ASSIGNED = /(?<![\w.])(\w{1,32}) {0,4}= {0,4}("[^"\n]{1,256}"|'[^'\n]{1,256}')(?= {0,4}(?:;|$))/gm
const FIRST_ARG = /(?<=(?:rmtree|remove|rmSync|open|Path|system)\()\w{1,32}(?=[,)])/g
const MAX_SUBSTITUTED = 256

/** With `path = '/srv'`, reads `rmtree(path)` as `rmtree('/srv')`. */
function withLiterals(code: string): string {
  const literals = new Map(Array.from(code.matchAll(ASSIGNED), ([, name, literal]) => [name, literal]))
  let left = MAX_SUBSTITUTED
  return code.replace(FIRST_ARG, (name) => (left-- > 0 && literals.get(name)) || name)
}

export function inlineEffects(written: string): Effects & { readonly scripts: readonly string[] } {
  const code = withLiterals(written)
  const literals = (patterns: readonly RegExp[]): string[] =>
    patterns.flatMap((pattern) => Array.from(code.matchAll(pattern), ([, , text = '']) => text))
  const spawned = Array.from(code.matchAll(SPAWNS), ([, list = '']) => list.replace(/(?<=["']),\s*/g, ' '))
  return {
    reads: literals(READS),
    changes: literals(CHANGES),
    deletes: [...literals(DELETES), ...(DELETES_HOME.test(code) ? ['~'] : [])],
    scripts: [...literals(SHELLS), ...spawned],
  }
}
