import { type CallToolResult, type ContentBlock, isSpecType } from '@modelcontextprotocol/server'
import { explain, isUnderWay } from '../api/explain'
import { editNotice } from '../api/model-tool'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { isObject } from '../base/json'

export const WAIT = 'interlock_wait'

export const text = (value: string): ContentBlock => ({ type: 'text', text: value })

/** A tool error, which the model reads, rather than a protocol error, which its client may keep from it. */
export const refusal = (message: string): CallToolResult => ({ content: [text(message)], isError: true })

/** Some clients show the model only `structuredContent`, so that says whatever the text does. */
export function stepResult(step: StepView, contract: ContractView | undefined): CallToolResult {
  const { id, status, verdict, reasons, receipt } = step
  const summary = { step: id, status, verdict, reasons, receipt }
  const message = isUnderWay(step)
    ? `${explain(step)}\nDo not call it again. Call ${WAIT} with {"step": "${id}"}.`
    : explain(step)
  const unverified = isUnderWay(step) ? { content: [text(message)] } : refusal(message)
  const result =
    status === 'verified' ? verified(step, contract) : { ...unverified, structuredContent: { ...summary, message } }
  return { ...withNotice(result, editNotice(step)), _meta: { 'interlock/step': summary } }
}

function verified({ result = null, content }: StepView, contract: ContractView | undefined): CallToolResult {
  const blocks: readonly unknown[] = content ?? (contract?.executor !== 'http' && Array.isArray(result) ? result : [])
  const shown =
    blocks.length > 0 && blocks.every(isSpecType.ContentBlock)
      ? (blocks as ContentBlock[])
      : [text(typeof result === 'string' ? result : JSON.stringify(result))]
  return isObject(result) ? { content: shown, structuredContent: result } : { content: shown }
}

function withNotice(result: CallToolResult, notice: string | undefined): CallToolResult {
  if (!notice) return result
  const { content, structuredContent } = result
  const structured = isObject(structuredContent) && {
    structuredContent: { ...structuredContent, interlock_notice: notice },
  }
  return { ...result, content: [...content, text(notice)], ...structured }
}
