import { readlinkSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import type { Proposal } from '../../api/steps'
import { sha256 } from '../../base/hash'
import type { Json } from '../../base/json'
import type { ToolCall } from './event'

const FILE_TOOLS = ['Read', 'Grep', 'Write', 'Edit', 'MultiEdit', 'NotebookEdit', 'Delete', 'apply_patch']
const PATH_KEYS = ['file_path', 'notebook_path', 'absolute_path', 'path', 'dir_path', 'paths', 'include']
const PATCHED = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm

/** A file's content past this is sent as a hash, so that a large file can be written at all. */
const LONGEST_TEXT = 100_000

export const actsLocally = ({ tool }: ToolCall): boolean => tool === 'Bash' || FILE_TOOLS.includes(tool)

/** Where a path leads once links are followed, whether or not the file is there yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync(path)
  } catch {
    const inFolder = dirname(path) === path ? path : join(realPath(dirname(path), links), basename(path))
    try {
      return links < 40 ? realPath(resolve(dirname(inFolder), readlinkSync(inFolder)), links + 1) : inFolder
    } catch {
      return inFolder
    }
  }
}

/** The tool's own input, with what a rule needs and only this machine knows. */
export function proposalOf({ tool: action, input }: ToolCall, cwd: string): Proposal {
  const locate = (path: string): string => realPath(resolve(cwd, path.trim().replace(/^~(?=\/|$)/, homedir)))
  if (action === 'Bash') {
    // A model words the description anew each time, and a second try must find the first one's approval.
    const { description, ...args } = input
    const folder = [args.working_directory, args.workdir, args.dir_path, args.cwd].find(isText)
    const justification = isText(description) ? description.slice(0, 10_000) : undefined
    return { action, args: { ...args, cwd: locate(folder ?? '.'), home: locate('~') }, justification }
  }
  if (!FILE_TOOLS.includes(action)) return { action, args: input }
  const patched = isText(input.command) ? Array.from(input.command.matchAll(PATCHED), ([, path = '']) => path) : []
  const paths = [...PATH_KEYS.flatMap((key) => input[key] ?? []).filter(isText), ...patched].map(locate)
  const abridged = Object.entries(input).map(([key, value]) => [
    key,
    isText(value) && value.length > LONGEST_TEXT ? `sha256:${sha256(value)}` : value,
  ])
  return { action, args: { ...Object.fromEntries(abridged), paths } }
}

const isText = (value: Json | undefined): value is string => typeof value === 'string' && value !== ''
