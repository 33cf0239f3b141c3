import {
  type AndOr,
  type Assignment,
  type Command,
  forEachChild,
  type Pipeline,
  parse,
  type Redirection,
  type Statement,
  type SyntaxNode,
  type Word,
} from 'unbash'
import { codeOf, inlineEffects } from './inline'
import { baseName, isKnown, isUnder, resolve, showPath, UNKNOWN } from './paths'
import { type Effects, effectsOf, found, gitArgs, gitScripts, printedBy } from './programs'
import { admitEarlier, copyOf, type ShellState, union } from './state'
import { type Expander, expand, PLAIN } from './words'
import { optionValues, wrappedAt } from './wrappers'

/** One simple command. `docs/reference/cel.md` describes the fields. */
export type ShellCommand = {
  readonly name: string
  readonly args: readonly string[]
  readonly writes: readonly string[]
  readonly dynamic: boolean
  readonly line: string
  readonly folders: readonly string[]
  readonly reads: readonly string[]
  readonly changes: readonly string[]
  readonly deletes: readonly string[]
  readonly from: readonly string[]
  readonly decisive: boolean
}

export interface Analysis {
  readonly commands: readonly ShellCommand[]
  readonly work: number
}

/** Past either, the rest of the text is one unknown command. */
const MAX_WORK = 30_000
const MAX_DEPTH = 100

class TooMuch extends Error {}

export function analyse(text: string, cwd = '.', home = '~'): Analysis {
  const reader = new Reader(cwd, home)
  try {
    reader.script(text, { decisive: true, from: [] })
  } catch (error) {
    if (!(error instanceof TooMuch)) throw error
    reader.unknown({ decisive: false, from: [] })
  }
  return { commands: reader.commands, work: Math.min(reader.work, MAX_WORK) }
}

/** Where a command stands in its text. */
interface Place {
  /** If the whole text succeeds, this did. */
  readonly decisive: boolean
  /** The programs whose output reaches it. */
  readonly from: readonly string[]
  /** The paths or words on its standard input, if they are known. */
  readonly input?: Printed
  /** Its standard input, if the text spells that out. */
  readonly document?: string | undefined
}

type Printed = readonly string[] | undefined

interface Arg {
  readonly value: string
  /** As it was written, less its quotes. A word that has several values is shown once. */
  readonly shown: string | undefined
  readonly dynamic: boolean
}

interface Redirects {
  readonly written: readonly Arg[]
  readonly read: readonly Arg[]
  readonly document?: string | undefined
}

const NONE: Redirects = { written: [], read: [] }
const SHELL = /^(?:(?:ba|z|da|k|a|fi)?sh|su|source|\.)$/
const valuesOf = (args: readonly Arg[]): string[] => args.map(({ value }) => value)
const shownOf = (args: readonly Arg[]): string[] => args.flatMap(({ shown }) => shown ?? [])
const inferred = (value: string): Arg => ({ value, shown: undefined, dynamic: true })
const aside = (place: Place): Place => ({ ...place, decisive: false })

/** Walks a text in the order that a shell would run it. */
class Reader implements Expander {
  readonly commands: ShellCommand[] = []
  work = 0
  #depth = 0
  #state: ShellState
  /** Files that the text itself writes or downloads, and may then run. */
  readonly #files = new Map<string, { text: string; from: readonly string[] }>()

  constructor(
    cwd: string,
    private readonly home: string,
  ) {
    const variables = new Map(
      Object.entries({ HOME: [home], TMPDIR: ['/tmp'], RANDOM: [PLAIN], $: [PLAIN], '?': [PLAIN] }),
    )
    this.#state = { folders: [cwd], variables, functions: new Map(), pipefail: false, mayExit: false }
  }

  script(text: string, place: Place): Printed {
    this.#spend(text.length / 32)
    // A value that is pasted into a script can hold any command.
    if (!isKnown(text)) this.unknown(place)
    return this.#run(parse(text.replaceAll(UNKNOWN, '')), place)
  }

  unknown({ from }: Place): undefined {
    const none = { args: [], writes: [], folders: [], reads: [], changes: [], deletes: [] }
    this.commands.push({ ...none, name: '', line: '', dynamic: true, from, decisive: false })
  }

  variable(name: string): Printed {
    return this.#state.variables.get(name) ?? (name === 'PWD' ? this.#state.folders : undefined)
  }

  substitute(script: SyntaxNode | undefined): Printed {
    const place = { decisive: false, from: [] }
    return script ? this.#subshell(() => this.#run(script, place)) : this.unknown(place)
  }

  visit(node: SyntaxNode): void {
    forEachChild(node, (child) => this.#run(child, { decisive: false, from: [] }))
  }

  #spend(units: number): void {
    this.work += units
    if (this.work > MAX_WORK || this.#depth > MAX_DEPTH) throw new TooMuch()
  }

  #subshell<Result>(run: () => Result): Result {
    const outer = this.#state
    this.#state = this.#copy()
    const result = run()
    this.#state = outer
    return result
  }

  #copy(): ShellState {
    this.#spend((this.#state.variables.size + this.#state.functions.size) / 8)
    return copyOf(this.#state)
  }

  #perhaps(run: () => void): undefined {
    const earlier = this.#copy()
    run()
    admitEarlier(this.#state, earlier)
  }

  #run(node: SyntaxNode, place: Place): Printed {
    this.#depth++
    this.#spend(1)
    const printed = this.#dispatch(node, place)
    this.#depth--
    return printed
  }

  #dispatch(node: SyntaxNode, place: Place): Printed {
    const children = (): void => forEachChild(node, (child) => this.#run(child, aside(place)))
    switch (node.type) {
      case 'Script':
        if (node.errors?.length) this.unknown(place)
        return this.#list(node.commands, place)
      case 'CompoundList':
        return this.#list(node.commands, place)
      case 'Statement':
        if (node.background) return this.#subshell(() => this.#run(node.command, aside(place)))
        return this.#run(node.command, place)
      case 'AndOr':
        return this.#andOr(node, place)
      case 'Pipeline':
        return this.#pipeline(node, place)
      case 'Command':
        return this.#command(node, place)
      case 'BraceGroup':
        return this.#run(node.body, place)
      case 'Subshell':
        return this.#subshell(() => this.#run(node.body, place))
      case 'Redirected': {
        const redirects = this.#redirects(node.redirects)
        if (redirects.written.length + redirects.read.length > 0) this.#add(':', [], aside(place), redirects, {})
        return this.#run(node.command, redirected(place, redirects))
      }
      case 'Function':
        this.#state.functions.set(node.name.value, node.body)
        return void this.#subshell(() => this.#run(node.body, aside(place)))
      case 'For':
      case 'Select':
        this.#assign(node.name.value, node.wordlist && valuesOf(node.wordlist.flatMap((word) => this.#args(word))))
        return this.#loop(() => this.#run(node.body, aside(place)))
      case 'While':
      case 'ArithmeticFor':
        return this.#loop(children)
      case 'If':
      case 'Elif':
      case 'Case':
        return void forEachChild(node, (child) => this.#perhaps(() => this.#run(child, aside(place))))
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion':
        return void this.substitute(node.script)
      default:
        return void children()
    }
  }

  /** A loop that moves to another folder may do so any number of times. */
  #loop(body: () => void): undefined {
    const { folders } = this.#state
    this.#perhaps(body)
    if (this.#state.folders.length > folders.length) this.#state.folders = [UNKNOWN]
  }

  #list(statements: readonly Statement[], place: Place): Printed {
    const printed = statements.map((statement, at) => {
      if (at === statements.length - 1) return this.#run(statement, place)
      const [{ folders }, first] = [this.#state, this.commands.length]
      this.#run(statement, aside(place))
      // The next statement runs even if a `cd` failed. A step down or up is taken on trust, and a jump is not.
      const lines = this.commands.slice(first).map(({ line }) => line)
      const isBelow = this.#state.folders.every((now) => folders.some((before) => isUnder(now, before)))
      if (!isBelow && lines.some((line) => /^cd [/~]/.test(line)) && !lines.some((line) => /^exit\b/.test(line)))
        this.#state.folders = union(this.#state.folders, folders)
      return undefined
    })
    return printed.length === 1 ? printed[0] : undefined
  }

  #andOr({ commands, operators }: AndOr, place: Place): Printed {
    const lastOr = operators.lastIndexOf('||')
    const stops: ShellState[] = []
    for (const [at, command] of commands.entries()) {
      if (at > 0) stops.push(this.#copy())
      if (operators[at - 1] === '||') for (const stop of stops) admitEarlier(this.#state, stop)
      this.#run(command, lastOr < 0 || at > lastOr + 1 ? place : aside(place))
    }
    for (const stop of stops) admitEarlier(this.#state, stop)
    return undefined
  }

  #pipeline({ commands, prefixes }: Pipeline, place: Place): Printed {
    const decisive = place.decisive && !prefixes.some(({ type }) => type === 'Negation')
    if (commands.length === 1) return this.#run(commands[0] as SyntaxNode, { ...place, decisive })
    const first = this.commands.length
    let { input } = place
    for (const [at, command] of commands.entries()) {
      const from = this.#namesSince(first, place)
      const counts = decisive && (at === commands.length - 1 || this.#state.pipefail)
      const document = at === 0 ? place.document : undefined
      input = this.#subshell(() => this.#run(command, { decisive: counts, from, input, document }))
    }
    return input
  }

  #namesSince(first: number, { from }: Place): string[] {
    this.#spend((this.commands.length - first) / 4)
    return [...new Set([...from, ...this.commands.slice(first).map(({ name }) => name)])]
  }

  #args(word: Pick<Word, 'value' | 'parts'>): Arg[] {
    const { values, dynamic } = expand(word, this)
    this.#spend(values.reduce((sum, value) => sum + 1 + value.length / 64, 0))
    return values.map((value, at) => ({ value, shown: at === 0 ? word.value : undefined, dynamic }))
  }

  #assign(name: string, values: Printed): void {
    this.#state.variables.set(name, values ? union(values) : [`${UNKNOWN}$${name}`])
  }

  #assignment({ name, value, append, index }: Assignment): string[] | undefined {
    if (index) this.visit(index)
    const values = valuesOf((value.type === 'Word' ? [value] : value.elements).flatMap((word) => this.#args(word)))
    return append || index || name === 'IFS' ? undefined : values
  }

  #redirects(redirects: readonly Redirection[]): Redirects {
    const [written, read]: [Arg[], Arg[]] = [[], []]
    let document: string | undefined
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') {
        const { text, parts } = redirect.body
        const quoted = parts && [{ ...redirect.body, type: 'DoubleQuoted', parts }]
        document = valuesOf(this.#args({ value: text, parts: quoted as Word['parts'] })).join('\n')
        continue
      }
      const target = redirect.target ? this.#args(redirect.target) : []
      const isDescriptor = redirect.operator.endsWith('&') && /^(?:\d+-?|-)$/.test(target[0]?.value ?? '')
      if (redirect.type === 'HereString') document = valuesOf(target).join(' ')
      else if (!isDescriptor) (redirect.operator.includes('>') ? written : read).push(...target)
    }
    return { written, read, document }
  }

  #command(node: Command, place: Place): Printed {
    const first = this.commands.length
    const assigned = [...node.prefix, ...node.args].flatMap((each) =>
      each.type === 'Assignment' ? [{ each, values: this.#assignment(each) }] : [],
    )
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word'
        ? this.#args(word)
        : [{ value: word.text, shown: word.text, dynamic: /[$`]/.test(word.text) }],
    )
    const redirects = this.#redirects(node.redirects)
    const fed = { ...redirected(place, redirects), from: this.#namesSince(first, place) }
    const assign = (): void => {
      for (const { each, values } of assigned) this.#assign(each.name, values)
    }
    if (!node.name) {
      assign()
      return redirects.written.length + redirects.read.length > 0
        ? void this.#add(':', [], fed, redirects, {})
        : undefined
    }
    // Before a command, an assignment holds for that command alone.
    if (node.args.some(({ type }) => type === 'Assignment')) assign()
    else if (assigned.length > 0) this.#perhaps(assign)
    return this.#invoke(words, fed, redirects)
  }

  #invoke([program, ...args]: readonly Arg[], place: Place, redirects: Redirects): Printed {
    if (!program) return undefined
    const written = baseName(program.value)
    const unknown = !isKnown(written) || (!isKnown(program.value) && !/\/bin\/[^/]+$/.test(program.value))
    const name = unknown || /[*?]|\[./.test(written) ? '' : written
    const values = valuesOf(args)
    const at = wrappedAt(name, values)
    const body = this.#state.functions.get(program.value)
    const code = at === undefined ? codeOf(name, values, place.document) : ''
    const inline = inlineEffects(code ?? '')
    const own = effectsOf(name, values.slice(0, at))
    this.#add(name, args, body ? aside(place) : place, redirects, merged(own, inline), program.dynamic)

    const scripts = [...inline.scripts, ...(name === 'git' ? gitScripts(values) : [])]
    for (const script of scripts) this.#subshell(() => this.script(script, aside(place)))
    // Piping a file or a literal to an interpreter is no more than running a script.
    const isPiped = code === undefined && place.from.some((source) => !/^(?:cat|echo|printf)$/.test(source))
    if (isPiped || code?.startsWith(UNKNOWN)) this.unknown(place)
    this.#noteFiles(name, values, [...valuesOf(redirects.written), ...(own.changes ?? [])], redirects.document)

    if (body) return this.#run(body, aside(place))
    if (at !== undefined) return this.#wrapped(name, args.slice(0, at), args.slice(at), place)
    if (SHELL.test(name)) return this.#shell(name, values, place)
    if (program.value.includes('/')) this.#runFile(program.value)
    if (name === 'find') this.#findExec(args, place)
    this.#builtIn(name, values, place)
    const printed = printedBy(name, values, place.input)
    return name === 'pwd' ? this.#state.folders : printed
  }

  #wrapped(name: string, options: readonly Arg[], inner: readonly Arg[], place: Place): Printed {
    const values = valuesOf(options)
    if (name === 'command' || name === 'builtin') return this.#invoke(inner, place, NONE)
    this.#state.mayExit ||= name === 'exec' && !place.decisive
    return this.#subshell(() => {
      this.#depth++
      const [folder] = /^(?:env|sudo)$/.test(name) ? optionValues(values, /^(?:-[CD]|--chdir)$/) : []
      if (folder) this.#state.folders = this.#resolved([folder])
      if (name === 'ssh' || name === 'chroot') this.#state.folders = [UNKNOWN]
      const isScript = name === 'ssh' || name === 'watch' || /\s/.test(inner[0]?.value ?? '')
      const appends = name === 'xargs' || name === 'parallel'
      const input = values.some((value) => /^(?:-a|--arg-file)/.test(value)) ? undefined : place.input
      const mark = optionValues(values, /^-I$/)[0] ?? values.find((value) => /^-I./.test(value))?.slice(2)
      const filled = appends ? withInput(inner, input ?? [`${UNKNOWN}{}`], mark) : inner
      const where = appends || isScript || name === 'setsid' ? { from: place.from, decisive: false } : place
      const printed = isScript ? this.script(valuesOf(filled).join(' '), where) : this.#invoke(filled, where, NONE)
      this.#depth--
      return printed
    })
  }

  #shell(name: string, args: readonly string[], place: Place): Printed {
    const operands = args.filter((arg, at) => !/^[-+]/.test(arg) && !/^[-+]\w*o$/i.test(args[at - 1] ?? ''))
    const flag = args.findIndex((arg) => /^(?:-[a-z]*c[a-z]*|--command)$/.test(arg))
    const [file] = args.includes('-s') || name === 'su' ? [] : operands
    if (args.some((arg) => /^(?:--version|--help|-n)$/.test(arg)) && flag < 0 && !place.from.length) return undefined
    return this.#subshell(() => {
      if (flag < 0 && file !== undefined && !file.startsWith('/dev/')) return this.#runFile(file)
      const [text = place.document, ...rest] = flag < 0 ? [] : args.slice(flag + 1).filter((arg) => arg !== '--')
      if (text === undefined) return this.unknown(place)
      for (const [at, value] of rest.entries()) this.#assign(String(at), [value])
      this.#assign('@', rest.slice(1))
      this.#state.pipefail = args.includes('pipefail')
      return this.script(text, { ...place, document: undefined })
    })
  }

  #noteFiles(name: string, args: readonly string[], files: readonly string[], document: string | undefined): void {
    const printed = /^(?:echo|printf)$/.test(name) ? args.join(' ') : /^(?:cat|tee)$/.test(name) ? document : undefined
    const text = /^(?:curl|wget)$/.test(name) ? UNKNOWN : printed
    if (text !== undefined) for (const path of this.#resolved(files)) this.#files.set(path, { text, from: [name] })
  }

  #runFile(file: string): undefined {
    for (const path of this.#resolved([file])) {
      const { text, from = [] } = this.#files.get(path) ?? {}
      if (text !== undefined && !/^#!(?!.*sh\b)/.test(text))
        this.#subshell(() => this.script(text, { decisive: false, from }))
    }
  }

  #findExec(args: readonly Arg[], place: Place): void {
    const values = valuesOf(args)
    for (const [at, value] of values.entries()) {
      if (!/^-(?:exec|ok)(?:dir)?$/.test(value)) continue
      this.#spend(values.length)
      const end = values.findIndex((each, index) => index > at && (each === ';' || each === '+'))
      const paths = found(values.slice(0, at))
      const inner = withInput(args.slice(at + 1, end < 0 ? undefined : end), paths, '{}')
      this.#subshell(() => {
        if (value.endsWith('dir')) this.#state.folders = union(this.#resolved(paths))
        this.#invoke(inner, aside(place), NONE)
      })
    }
  }

  #builtIn(name: string, args: readonly string[], place: Place): void {
    const state = this.#state
    const operands = args.filter((arg) => !/^-./.test(arg))
    const [first] = operands
    if (name === 'cd' || name === 'pushd' || name === 'popd') {
      const isBack = first === '-' || name === 'popd'
      const next = isBack
        ? (this.variable('OLDPWD') ?? [UNKNOWN])
        : this.#resolved(first === undefined ? ['~'] : operands)
      state.variables.set('OLDPWD', state.folders)
      state.folders = union(next)
    } else if (name === 'eval') this.script(args.join(' '), place)
    else if (name === 'env') {
      for (const text of optionValues(args, /^--split-string$/)) this.script(text, place)
    } else if (name === 'trap' || name === 'alias') {
      this.#subshell(() => this.script((first ?? '').replace(/^[\w-]+=/, ''), aside(place)))
      state.mayExit = true
    } else if (name === 'exit' || name === 'return') state.mayExit ||= !/^[1-9]\d?$/.test(first ?? '')
    else if (name === 'set' && args.includes('pipefail')) state.pipefail = !args.some((arg) => arg.startsWith('+'))
    else if (/^(?:read|unset|mapfile|readarray|getopts)$/.test(name) || (name === 'printf' && args[0] === '-v'))
      for (const variable of operands) this.#assign(variable, name === 'read' ? place.input : undefined)
  }

  #resolved(paths: readonly string[]): string[] {
    const { folders } = this.#state
    this.#spend(paths.length * folders.reduce((sum, folder) => sum + 1 + folder.length / 64, 0))
    return [...new Set(paths.flatMap((path) => folders.map((folder) => resolve(path, folder, this.home))))]
  }

  #add(
    name: string,
    args: readonly Arg[],
    place: Place,
    { written, read }: Redirects,
    effects: Effects,
    dynamic = false,
  ): void {
    const { reads = [], changes = [], deletes = [] } = effects
    const paths = (...lists: (readonly string[])[]): string[] => this.#resolved(lists.flat()).map(showPath)
    const words = (name === 'git' ? gitArgs(valuesOf(args)) : valuesOf(args)).map((value) =>
      value === '' || /\s/.test(value) || value.length > 256 ? '_' : value.replaceAll(UNKNOWN, ''),
    )
    this.#spend(10 + args.length)
    this.commands.push({
      name,
      args: shownOf(args),
      writes: shownOf(written),
      dynamic: dynamic || name === '' || [...args, ...written].some((arg) => arg.dynamic),
      line: [name, ...words].join(' '),
      folders: paths(['.']),
      reads: paths(reads, valuesOf(read)),
      changes: paths(changes, deletes, valuesOf(written).filter(isFile)),
      deletes: paths(deletes),
      from: place.from,
      decisive: place.decisive && !this.#state.mayExit,
    })
  }
}

const isFile = (path: string): boolean => !/^\/dev\/(?:null|stdout|stderr|tty|fd\/\d+)$/.test(path)

const redirected = (place: Place, { read, document }: Redirects): Place =>
  read.length > 0 || document !== undefined ? { ...place, input: undefined, document } : place

const merged = (first: Effects, second: Effects): Effects => ({
  reads: [...(first.reads ?? []), ...(second.reads ?? [])],
  changes: [...(first.changes ?? []), ...(second.changes ?? [])].filter(isFile),
  deletes: [...(first.deletes ?? []), ...(second.deletes ?? [])],
})

/** A command as `xargs` or `find` completes it: with each value in place of a mark, or else at its end. */
function withInput(args: readonly Arg[], values: readonly string[], mark: string | undefined): Arg[] {
  if (!mark) return [...args, ...values.map(inferred)]
  return args.flatMap((arg) => {
    if (!arg.value.includes(mark)) return arg
    const parts = arg.value.split(mark)
    const isSmall = parts.length * values.join('').length < MAX_WORK
    return (isSmall ? values : [UNKNOWN]).map((value, at) => ({
      ...inferred(parts.join(value)),
      shown: at === 0 ? arg.shown : undefined,
    }))
  })
}
