import { isObject, type Json } from '../../base/json'
import { messageOf } from '../../base/problem'
import { type PolicyDocument, policyFormat } from '../../policy/format'
import { readDocument } from './document'
import { runPasses } from './passes'
import { EnoughErrors, type Finding, Report } from './report'
import { Analysis } from './view'

export type { Finding }

export interface CheckOptions {
  /** Admits executors and webhooks on loopback, as a local guard does. */
  readonly allowLoopback?: boolean
}

export interface Checked {
  /** What the author wrote, with no defaults. Present only when no finding is an error. */
  readonly document: PolicyDocument | undefined
  /** In order of position. */
  readonly findings: readonly Finding[]
}

/** Checks a policy's YAML or JSON text. Pure and bounded, and it never throws. */
export function checkPolicy(source: string, options: CheckOptions = {}): Checked {
  const report = new Report()
  try {
    const document = examine(source, options, report)
    return { document: report.failed ? undefined : document, findings: report.findings }
  } catch (error) {
    if (!(error instanceof EnoughErrors) && !report.failed) {
      const message = `The policy could not be checked: ${messageOf(error)}.`
      report.add('check-failed', [], { message, fix: 'Simplify the policy, and report this as a bug.' })
    }
    return { document: undefined, findings: report.findings }
  }
}

/** A stream that observes may have none yet. */
function supplyContracts(policy: Json): void {
  for (const stream of Object.values(isObject(policy) && isObject(policy.streams) ? policy.streams : {}))
    if (isObject(stream) && stream.mode === 'observe') Object.assign(stream, { contracts: stream.contracts ?? {} })
}

function examine(source: string, options: CheckOptions, report: Report): PolicyDocument | undefined {
  const read = readDocument(source, policyFormat, report, supplyContracts)
  if (!read) return undefined
  runPasses(new Analysis(read.kept, report, read.invalidPaths), options.allowLoopback ?? false)
  return read.written as PolicyDocument
}
