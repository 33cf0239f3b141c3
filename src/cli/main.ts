#!/usr/bin/env node

// A reader such as `head` may close the pipe early, which is no failure of the command.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

const [first, ...rest] = process.argv.slice(2)
// An agent waits for its hook twice in every tool call, so that loads nothing of the other commands.
const hook = first === 'hook' ? await import('./hook/command') : undefined
if (hook?.isEvent(rest)) await hook.answerEvent(rest)
else {
  const [{ runCli }, { COMMANDS }] = await Promise.all([import('./run'), import('./commands')])
  process.exitCode = await runCli(COMMANDS, process.argv.slice(2))
}

export {}
