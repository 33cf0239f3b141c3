import { messageOf } from '../../base/problem'
import { type PolicyDocument, policyFormat } from '../format'
import { runPasses } from './passes'
import { EnoughErrors, type Finding, Report } from './report'
import { Shape } from './shape'
import { parseSyntax } from './syntax'
import { ValueReader } from './value'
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

function read(source: string, report: Report): ValueReader | undefined {
  const syntax = parseSyntax(source, report)
  return syntax && new ValueReader(syntax, report)
}

function examine(source: string, options: CheckOptions, report: Report): PolicyDocument | undefined {
  const written = read(source, report)
  if (!written) return undefined
  report.locate = (path) => ({ path, position: written.position(path) })
  const shape = new Shape(written.value, report)
  if (!shape.document) return undefined
  // `Shape` explains the format; the format itself has the last word.
  if (!report.failed) policyFormat.parse(written.value)
  report.locate = (kept) => {
    const path = shape.writtenPath(kept)
    return { path, position: written.position(path) }
  }
  runPasses(new Analysis(shape.document, report, shape.damage), options.allowLoopback ?? false)
  return written.value as PolicyDocument
}
