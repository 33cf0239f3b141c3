import type { z } from 'zod'
import type { Json } from '../../base/json'
import type { Path, Report } from './report'
import { Shape } from './shape'
import { parseSyntax } from './syntax'
import { ValueReader } from './value'

export interface ReadDocument<Document> {
  readonly written: Json
  /** The parts that fit the format, for the checks that follow. */
  readonly kept: Document
  /** Where a wrong value was left out of `kept`, or replaced by a placeholder. */
  readonly invalidPaths: readonly Path[]
}

/** Reads YAML or JSON in a format, reports every mistake, and has the report place later findings by paths in `kept`. */
export function readDocument<Document>(
  source: string,
  format: z.ZodType<Document>,
  report: Report,
  complete?: (written: Json) => void,
): ReadDocument<Document> | undefined {
  const written = readValue(source, report)
  if (!written) return undefined
  complete?.(written.value)
  report.locate = (path) => ({ path, position: written.position(path) })
  const shape = new Shape(format, written.value, report)
  if (!shape.document) return undefined
  // `Shape` walks the format to give better messages. Parsing makes sure that it missed nothing.
  if (!report.failed) format.parse(written.value)
  report.locate = (kept) => {
    const path = shape.writtenPath(kept)
    return { path, position: written.position(path) }
  }
  return { written: written.value, kept: shape.document, invalidPaths: shape.invalidPaths }
}

/** A function of its own, so that the syntax tree can be collected before the checks start. */
function readValue(source: string, report: Report): ValueReader | undefined {
  const syntax = parseSyntax(source, report)
  return syntax && new ValueReader(syntax, report)
}
