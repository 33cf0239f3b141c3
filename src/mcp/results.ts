import { type CallToolResult, type ContentBlock, isSpecType } from '@modelcontextprotocol/server'
import type { ContractView } from '../api/runs'
import type { StepView } from '../api/steps'
import { isObject, type Json } from '../base/json'
import { editNotice } from '../sdk/model-tool'
import { explain, isUnderWay } from '../sdk/step'

export const WAIT = 'interlock_wait'

export const text = (value: string): ContentBlock => ({ type: 'text', text: value })

/** A tool error, which the model reads, rather than a protocol error, which its client may keep from it. */
export const refusal = (message: string): CallToolResult => ({ content: [text(message)], isError: true })

export function stepResult(step: StepView, contract: ContractView | undefined): CallToolResult {
  const { id, status, verdict, reasons, receipt } = step
  const summary = { step: id, status, verdict, reasons, receipt }
  const { content, ...rest } =
    status === 'verified'
      ? verified(step.result ?? null, contract)
      : { ...unverified(step), structuredContent: summary }
  const notice = editNotice(step)
  return { ...rest, content: notice ? [...content, text(notice)] : content, _meta: { 'interlock/step': summary } }
}

function verified(result: Json, contract: ContractView | undefined): CallToolResult {
  const blocks: unknown[] = contract?.executor === 'mcp' && Array.isArray(result) ? result : []
  if (blocks.length > 0 && blocks.every(isSpecType.ContentBlock)) return { content: blocks as ContentBlock[] }
  const content = [text(typeof result === 'string' ? result : JSON.stringify(result))]
  return isObject(result) ? { content, structuredContent: result } : { content }
}

function unverified(step: StepView): CallToolResult {
  if (!isUnderWay(step)) return refusal(explain(step))
  return { content: [text(`${explain(step)}\nDo not call it again. Call ${WAIT} with {"step": "${step.id}"}.`)] }
}
