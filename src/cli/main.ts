#!/usr/bin/env node
import { COMMANDS } from './commands'
import { runCli } from './run'

// A reader such as `head` may close the pipe early, which is no failure of the command.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

process.exitCode = await runCli(COMMANDS, process.argv.slice(2))
