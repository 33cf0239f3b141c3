import { baseName, isKnown, UNKNOWN } from './paths'
import { PLAIN } from './words'
import { optionValues } from './wrappers'

// What the common programs do to the files that their args name. Any other program is taken to read them.

export interface Effects {
  readonly reads?: readonly string[]
  readonly changes?: readonly string[]
  readonly deletes?: readonly string[]
}

/** Some files in a folder, but not all. */
const within = (folder: string, name = '?'): string => `${folder}/**/${name}`

function operands(args: readonly string[], valued?: RegExp): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length
  const isOperand = (arg: string, at: number): boolean =>
    at > end || (!arg.startsWith('-') && !valued?.test(args[at - 1] ?? ''))
  return args.filter((arg, at) => arg !== '' && isOperand(arg, at))
}

const has = (args: readonly string[], option: RegExp): boolean => args.some((arg) => option.test(arg))

/** For a program whose first operand is a pattern or a script, unless an option gives that. */
function afterScript(args: readonly string[], valued = /^-[ef]$/): string[] {
  return operands(args, valued).slice(has(args, /^(?:-[ef]$|--(?:regexp|expression|file)=)/) ? 0 : 1)
}

function copied(args: readonly string[], valued = /^-[tS]$/): { from: string[]; to: string[] } {
  const [files, folders] = [operands(args, valued), optionValues(args, /^(?:-t|--target-directory)$/)]
  const from = folders.length > 0 ? files : files.slice(0, -1)
  const into = (target: string): string[] =>
    /(?:^|\/)\.{0,2}$|^\/tmp$/.test(target) ? from.map((file) => `${target}/${baseName(file)}`) : [target]
  return { from, to: (folders.length > 0 ? folders : files.slice(-1)).flatMap(into) }
}

const GREP_VALUED = /^(?:-[efABCmgt]|--(?:include|exclude|exclude-dir|glob|type))$/

type Program = (args: readonly string[]) => Effects

const edits =
  (inPlace: RegExp, valued?: RegExp): Program =>
  (args) => {
    const files = afterScript(args, valued)
    return { reads: files, changes: has(args, inPlace) ? files : [] }
  }

const formats =
  (writes: (args: readonly string[]) => boolean): Program =>
  (args) => ({
    changes: writes(args) && !has(args, /^--(?:check|diff|version|help)/) ? [within('.')] : [],
  })

const downloads =
  (output: RegExp, keepsName: (args: readonly string[]) => boolean): Program =>
  (args) => ({
    reads: named(args),
    changes: [...optionValues(args, output).filter(isFile), ...(keepsName(args) ? operands(args).map(baseName) : [])],
  })

const PROGRAMS: readonly (readonly [names: string, program: Program])[] = [
  [
    'echo printf ls test [ stat du cd pushd mkdir which type export basename dirname realpath venv virtualenv',
    () => ({}),
  ],
  ['rm rmdir unlink rimraf trash', (args) => ({ deletes: operands(args) })],
  ['shred', (args) => ({ deletes: operands(args, /^-[ns]$/) })],
  ['touch truncate tee', (args) => ({ changes: operands(args, /^-[sdtr]$/) })],
  [
    'chmod chown chgrp chattr',
    (args) => ({ changes: operands(args).slice(has(args, /^-[rwxi]+$|^--reference/) ? 0 : 1) }),
  ],
  ['mv', (args) => ({ deletes: copied(args).from, changes: copied(args).to })],
  ['cp install scp rsync', copy],
  // Whatever is later written through a link changes its target.
  ['ln', (args) => ({ changes: [...copied(args).from, ...copied(args).to] })],
  ['dd', (args) => ({ reads: optionValues(args, /^if$/), changes: optionValues(args, /^of$/) })],
  ['grep egrep fgrep rg ag', (args) => ({ reads: afterScript(args, GREP_VALUED) })],
  ['sed', edits(/^-[a-zA-Z]*i|^--in-place/)],
  ['awk gawk jq yq', edits(/^(?:-i|inplace)$/, /^-[fFv]$/)],
  [
    'perl ruby',
    (args) => edits(/^-[0-9anlpw]*i/)(args.map((arg) => (/^-\w*e$/.test(arg) && !arg.includes('i') ? '-e' : arg))),
  ],
  ['sort', (args) => ({ reads: operands(args), changes: optionValues(args, /^(?:-o|--output)$/) })],
  ['curl', downloads(/^(?:-[a-zA-Z]*o|--output)$/, (args) => has(args, /^-[a-zA-Z]*O|^--remote-name/))],
  ['wget', downloads(/^(?:-[a-z]*[OP]|--output-document)$/, (args) => !has(args, /^-[a-z]*[OP]|^--(?:output|spider)/))],
  [
    'zip',
    (args) => ({
      reads: operands(args).slice(1),
      changes: operands(args).slice(0, 1),
      deletes: has(args, /^-\w*m/) ? operands(args).slice(1) : [],
    }),
  ],
  ['tar', tar],
  [
    'unzip',
    (args) => ({ changes: has(args, /^-[ltp]$/) ? [] : [within(optionValues(args, /^-d$/)[0] ?? '.', 'file')] }),
  ],
  [
    'gzip gunzip bzip2 xz',
    (args) => ({ reads: operands(args), changes: has(args, /^-\w*[clt]/) ? [] : operands(args) }),
  ],
  [
    'patch',
    (args) => ({ changes: has(args, /^--dry-run$/) ? [] : [within('.'), ...operands(args, /^-[ip]$/).slice(0, 1)] }),
  ],
  ['find', (args) => ({ deletes: args.includes('-delete') ? found(args) : [] })],
  ['git', git],
  ['black isort rustfmt', formats(() => true)],
  [
    'ruff prettier eslint biome gofmt cargo autopep8',
    formats((args) => has(args, /^(?:format|fmt|--fix|--write|-w|--in-place)$/)),
  ],
]

const BY_NAME = new Map(
  PROGRAMS.flatMap(([names, program]) => names.split(' ').map((name) => [name, program] as const)),
)

export const effectsOf = (name: string, args: readonly string[]): Effects =>
  BY_NAME.get(name)?.(args) ?? { reads: named(args) }

const isFile = (path: string): boolean => path !== '-'

/** Every arg that could be a path, also after `=` or `@`. Text with spaces in it is data, unless it starts as a path. */
const named = (args: readonly string[]): string[] =>
  args
    .map((arg) => arg.replace(/^(?:[\w-]+=@?|(?:-\w)?@)/, ''))
    .filter((arg) => /^(?:[^\s-]\S*|[/~].*)$/.test(arg) && !arg.includes('://'))

function copy(args: readonly string[]): Effects {
  const { from, to } = copied(args, /^(?:-[tSme]|--exclude|--include)$/)
  const [target = ''] = operands(args).slice(-1)
  const isRemote = /^[^/]+:/.test(target)
  const mirrored = has(args, /^--del/) ? [`${isRemote ? UNKNOWN : ''}${target}/*`] : []
  return { reads: from, changes: isRemote ? [] : to, deletes: has(args, /^--remove-source/) ? from : mirrored }
}

function tar(args: readonly string[]): Effects {
  const extracts = /^-?[a-zA-Z]*x/.test(args[0] ?? '') && !args[0]?.startsWith('--')
  if (extracts || has(args, /^(?:-x\w*|--extract)$/))
    return { changes: [within(optionValues(args, /^(?:-C|--directory)$/)[0] ?? '.', 'file')] }
  const archive = has(args.slice(0, 1), /^-?[a-zA-Z]*c/) ? optionValues(args, /^-?[a-zA-Z]{0,5}f$/).slice(0, 1) : []
  const files = operands(args).filter((file) => !archive.includes(file))
  return { reads: files, changes: archive.filter(isFile), deletes: args.includes('--remove-files') ? files : [] }
}

const GIT_VALUED = /^(?:-[cC]|--git-dir|--work-tree|--namespace)$/

/** Git's args from its subcommand on. */
export function gitArgs(args: readonly string[]): string[] {
  const at = args.findIndex((arg, index) => !arg.startsWith('-') && !GIT_VALUED.test(args[index - 1] ?? ''))
  return args.slice(Math.max(0, at))
}

/** The shell texts that git is told to run. */
export const gitScripts = (args: readonly string[]): string[] => [
  ...args.flatMap((arg) => /^alias\.[\w-]+=!(.*)/s.exec(arg)?.[1] ?? []),
  ...(args.includes('rebase') ? optionValues(args, /^(?:-x|--exec)$/) : []),
]

const REWRITES_FILES =
  /^(?:(?:checkout|switch)(?! -[bc] \S+$)|restore(?! --staged)|apply(?! --(?:check|stat))|stash(?! (?:list|show))|clean(?! -\w*n)|am|merge|pull|rebase|revert|cherry-pick|rm|mv|reset.* --hard)(?: |$)/

function git(args: readonly string[]): Effects {
  const own = gitArgs(args)
  const [folder = '.'] = optionValues(args.slice(0, args.length - own.length), /^(?:-C|--work-tree)$/).slice(-1)
  // A branch's name passes for a file here, which does no harm. One that is not known would ask.
  const files = operands(own.slice(1))
    .filter(isKnown)
    .map((file) => (/^[/~]/.test(file) ? file : `${folder}/${file}`))
  const [verb = ''] = own
  const touched = /^(?:checkout|restore|rm|mv)$/.test(verb) ? files : []
  return {
    reads: /^(?:add|diff|show|blame)$/.test(verb) ? files : [],
    changes: REWRITES_FILES.test(own.join(' ')) ? [within(folder), ...touched] : [],
  }
}

/** The paths that `find` may give. */
export function found(args: readonly string[]): string[] {
  const rest = args.filter((arg) => !/^-[HLP]$/.test(arg))
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg))
  const roots = end < 0 ? rest : rest.slice(0, end)
  const names = has(rest, /^(?:-not|!|-prune)$/) ? [] : optionValues(rest, /^-i?name$/)
  const isNarrowed = has(rest, /^-(?:i?name|i?path|i?regex|empty|newer|size|[acm](?:time|min))$/)
  return (roots.length > 0 ? roots : ['.']).flatMap((root) => {
    if (!isNarrowed || names.includes('*')) return `${root}/*`
    return names.length > 0 ? names.map((name) => within(root, name)) : within(root)
  })
}

/** What a command may print, where that is a list of paths or words. `input` is the same for what it is piped. */
export function printedBy(
  name: string,
  args: readonly string[],
  input?: readonly string[],
): readonly string[] | undefined {
  const inFolders = (paths: string[]): string[] => (paths.length > 0 ? paths : ['.']).map((path) => within(path))
  switch (name) {
    case 'echo':
    case 'which':
    case 'realpath':
      return operands(args)
    case 'ls':
      return operands(args).length > 0 ? operands(args) : ['*']
    case 'pwd':
      return ['.']
    case 'mktemp':
      return has(args, /\/|^-p/) ? undefined : ['/tmp/tmp.0']
    case 'date':
    case 'seq':
    case 'nproc':
    case 'basename':
      return has(args, /^\+.*\/|\.\.$/) ? undefined : [PLAIN]
    case 'find':
      return has(args, /^-(?:exec|printf)/) ? undefined : found(args)
    case 'git':
      return /^(?:ls-files|grep -l|diff .*--name-only)/.test(gitArgs(args).join(' ')) ? inFolders([]) : undefined
    case 'grep':
    case 'rg':
      if (has(args, /^-[a-zA-Z]*l|^--files/)) return inFolders(afterScript(args, GREP_VALUED))
      return afterScript(args, GREP_VALUED).length > 0 || has(args, /^-[a-zA-Z]*o/) ? undefined : input
    case 'sort':
    case 'uniq':
    case 'head':
    case 'tail':
      return operands(args, /^-n$/).length > 0 ? undefined : input
    default:
      return undefined
  }
}
