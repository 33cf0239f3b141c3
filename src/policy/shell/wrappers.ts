// Programs that run another program.

interface Wrapper {
  /** The subcommand that does so. */
  readonly verb?: RegExp
  /** Options that take the next word as their value. */
  readonly valued?: RegExp
  /** How many operands come before the command. */
  readonly skip?: number
}

const RUN: Wrapper = { verb: /^run$/, valued: /^(?:-[np]|--(?:name|prefix|with|python|project|extra|group|package))$/ }
const EXEC: Wrapper = { verb: /^(?:exec|dlx|x)$/, valued: /^(?:-p|--package)$/ }
const SUDO: Wrapper = { valued: /^(?:-[a-zA-Z]*[ugCDhpRrTtU]|--(?:user|group|chdir|host|prompt))$/ }

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    ...Object.fromEntries(
      ['uv', 'poetry', 'pipenv', 'pdm', 'hatch', 'pipx', 'pixi', 'conda', 'mamba', 'micromamba'].map((name) => [
        name,
        RUN,
      ]),
    ),
    ...Object.fromEntries(['npm', 'pnpm', 'yarn', 'bundle'].map((name) => [name, EXEC])),
    ...Object.fromEntries(
      ['command', 'builtin', 'nohup', 'setsid', 'busybox', 'unbuffer', 'bunx', 'uvx'].map((name) => [name, {}]),
    ),
    sudo: SUDO,
    doas: SUDO,
    env: { valued: /^(?:-[uC]|--unset|--chdir)$/ },
    exec: { valued: /^-a$/ },
    npx: { valued: /^(?:-p|--package)$/ },
    time: { valued: /^-[fo]$/ },
    nice: { valued: /^-n$/ },
    ionice: { valued: /^-[cn]$/ },
    stdbuf: { valued: /^-[ioe]$/ },
    strace: { valued: /^-[eops]$/ },
    'xvfb-run': { valued: /^-[nsef]$/ },
    watch: { valued: /^-n$/ },
    timeout: { valued: /^(?:-[sk]|--signal|--kill-after)$/, skip: 1 },
    flock: { valued: /^-[wE]$/, skip: 1 },
    taskset: { skip: 1 },
    chroot: { skip: 1 },
    ssh: { valued: /^-[bcDEeFIiJLlmOopRSWw]$/, skip: 1 },
    xargs: { valued: /^(?:-[a-z0]*[adEILnPs]|--(?:arg-file|delimiter|max-args|max-procs))$/ },
    parallel: { valued: /^(?:-[jn]|--jobs)$/ },
  }),
)

export const isPython = (name: string): boolean => /^(?:python|pypy)[\d.]*$/.test(name)

/** Where the wrapped command starts among a program's args, if it runs one. */
export function wrappedAt(name: string, args: readonly string[]): number | undefined {
  if (isPython(name) || name === 'coverage') {
    const at = args.findIndex(
      (arg, index) => arg === '-m' || !(/^(?:-|run$)/.test(arg) || /^-[WX]$/.test(args[index - 1] ?? '')),
    )
    return args[at] === '-m' && at + 1 < args.length ? at + 1 : undefined
  }
  const wrapper = WRAPPERS.get(name)
  if (!wrapper || (name === 'command' && /^-[vV]$/.test(args[0] ?? ''))) return undefined
  const { verb, valued } = wrapper
  if (verb && !verb.test(args[0] ?? '')) return undefined
  let { skip = 0 } = wrapper
  for (let at = verb ? 1 : 0; at < args.length; at++) {
    const arg = args[at] ?? ''
    if (valued?.test(arg)) at++
    else if (!/^(?:-|\w+=)/.test(arg) && skip-- === 0) return at
  }
  return undefined
}

/** The value of an option, written as `-o VALUE` or `--option=VALUE`. */
export function optionValues(args: readonly string[], option: RegExp): string[] {
  return args.flatMap((arg, at) => {
    const [name = '', ...value] = arg.split('=')
    if (!option.test(name)) return []
    return value.length > 0 ? value.join('=') : (args[at + 1] ?? [])
  })
}
