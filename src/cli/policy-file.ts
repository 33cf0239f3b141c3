import { statSync } from 'node:fs'
import { join } from 'node:path'
import { type Checked, type CheckOptions, checkPolicy, type Finding } from '../policy/check'
import { readText } from './read-file'

export const POLICY_FILE = 'policy.yaml'

export interface PolicyFile extends Checked {
  readonly file: string
  readonly source: string
}

/** A folder stands for the policy in it. */
export const policyPath = (path = POLICY_FILE): string =>
  statSync(path, { throwIfNoEntry: false })?.isDirectory() ? join(path, POLICY_FILE) : path

export async function readPolicy(path: string | undefined, options: CheckOptions): Promise<PolicyFile> {
  const file = policyPath(path)
  const source = await readText(file)
  return { file, source, ...checkPolicy(source, options) }
}

export const isError = ({ severity }: Finding): boolean => severity === 'error'

/** In the form that editors and CI logs turn into links. */
export const findingLines = (file: string, findings: readonly Finding[]): string[] =>
  findings.flatMap(({ line = 1, column = 1, severity, code, message, fix, example = [] }) => [
    `${file}:${line}:${column}: ${severity} ${code}: ${message}`,
    ...example.map((step, index) => `    ${index + 1}. ${step}`),
    ...(fix ? [`    Fix: ${fix}`] : []),
  ])
