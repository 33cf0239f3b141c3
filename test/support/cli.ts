import { vi } from 'vitest'
import { COMMANDS } from '../../src/cli/commands'
import { runCli } from '../../src/cli/run'

/** Runs `interlock` in this process, and gives its exit code and what it printed. */
export async function interlock(args: string[], commands = COMMANDS) {
  const printed = { stdout: '', stderr: '' }
  const spies = (['stdout', 'stderr'] as const).map((name) =>
    vi.spyOn(process[name], 'write').mockImplementation((text) => {
      printed[name] += text
      return true
    }),
  )
  try {
    const code = await runCli(commands, args)
    return { code, ...printed }
  } finally {
    for (const spy of spies) spy.mockRestore()
  }
}
