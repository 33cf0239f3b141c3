import { statSync } from 'node:fs'
import { join } from 'node:path'
import { type Checked, type CheckOptions, checkPolicy, type Finding } from '../authoring/check'
import { Policy } from '../policy/compile'
import type { PolicyDocument } from '../policy/format'
import { Refusal } from './command'
import { readText } from './read-file'
import { printLines } from './terminal'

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

export const scenarioPath = (policy: string): string => `${policy.replace(/\.\w+$/, '')}.test.yaml`

/** Prints a policy's errors and throws, if it has any. Executors on loopback pass: only the guard can judge those. */
export async function validPolicy(
  path: string,
  Failure: new (message: string) => Error = Refusal,
): Promise<PolicyDocument> {
  const { file, document, findings } = await readPolicy(path, { allowLoopback: true })
  if (document) return document
  printLines(findingLines(file, findings.filter(isError)), process.stderr)
  throw new Failure(`${file} has errors.`)
}

/** A policy with errors gives exit code 2 here, for commands in which 1 means that a run failed its check. */
export const compiledPolicy = async (path: string): Promise<Policy> => new Policy(await validPolicy(path, Error))

export const isError = ({ severity }: Finding): boolean => severity === 'error'

/** In the form that editors and CI logs turn into links. */
export const findingLines = (file: string, findings: readonly Finding[]): string[] =>
  findings.flatMap(({ line = 1, column = 1, severity, code, message, fix, example = [] }) => [
    `${file}:${line}:${column}: ${severity} ${code}: ${message}`,
    ...example.map((step, index) => `    ${index + 1}. ${step}`),
    ...(fix ? [`    Fix: ${fix}`] : []),
  ])
