import { parse } from 'yaml'
import { type PolicyDocument, policyFormat } from '../format'

export interface Finding {
  readonly code: string
  readonly severity: 'error' | 'warning'
  readonly path: string
  readonly line?: number
  readonly message: string
  readonly fix?: string
}

export interface CheckOptions {
  readonly allowLoopback?: boolean
}

export interface Checked {
  /** Present only when no finding is an error. */
  readonly document: PolicyDocument | undefined
  readonly findings: readonly Finding[]
}

export function checkPolicy(source: string, _options: CheckOptions = {}): Checked {
  const raw = parse(source)
  const issues = policyFormat.safeParse(raw).error?.issues ?? []
  const findings = issues.map(
    ({ path, message }): Finding => ({ code: 'format', severity: 'error', path: path.join('.'), message }),
  )
  return { document: findings.length === 0 ? raw : undefined, findings }
}
