import type { ExportTarget } from '../api/directory'
import type { Receipt } from '../api/receipts'
import { SECOND } from '../base/duration'
import { withExchange } from './exchange'
import { credentialHeader } from './execute'
import type { Network } from './request'
import type { Secret } from './secret'

// Receipts as OTLP log records, in the protocol's JSON encoding.

const SEVERITY = { INFO: 9, WARN: 13 }
const WENT_WRONG = ['failed', 'violated', 'unknown']

type Attributes = Record<string, string | number | readonly string[] | undefined>

const anyValue = (value: NonNullable<Attributes[string]>): object =>
  typeof value === 'string'
    ? { stringValue: value }
    : typeof value === 'number'
      ? { intValue: String(value) }
      : { arrayValue: { values: value.map(anyValue) } }

const listed = (attributes: Attributes): object[] =>
  Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : { key, value: anyValue(value) }))

function recordOf(receipt: Receipt): object {
  const { type, status, verdict, would, step, action } = receipt
  const [, traceId, spanId, flags] = receipt.traceparent?.split('-') ?? []
  const error = status && WENT_WRONG.includes(status) ? status : undefined
  const severityText = verdict === 'deny' || would || error ? 'WARN' : 'INFO'
  const isTool = type.startsWith('step.')
  return {
    timeUnixNano: `${Date.parse(receipt.time)}000000`,
    severityNumber: SEVERITY[severityText],
    severityText,
    eventName: `interlock.${type}`,
    // Whole and signed, so that it can still be verified where it ends up.
    body: { stringValue: JSON.stringify(receipt) },
    ...(flags && { traceId, spanId, flags: Number.parseInt(flags, 16) }),
    attributes: listed({
      'log.record.uid': receipt.hash,
      ...(isTool && {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': action,
        'gen_ai.tool.call.id': step,
      }),
      'error.type': error,
      'interlock.seq': receipt.seq,
      'interlock.type': type,
      'interlock.run': receipt.run ?? receipt.ended_run,
      'interlock.principal': receipt.principal,
      'interlock.verdict': verdict,
      'interlock.would': would,
      'interlock.status': status,
      'interlock.rules': receipt.rules?.length ? receipt.rules : undefined,
      'interlock.correlation_id': receipt.correlation_id,
    }),
  }
}

/** One attempt to deliver receipts of one log. Throws unless the collector answers 2xx. */
export async function sendLogs(
  target: ExportTarget,
  secret: Secret | undefined,
  receipts: readonly Receipt[],
  network: Network,
): Promise<void> {
  const { url, secret: name } = target
  const headers = { 'content-type': 'application/json', ...(name && credentialHeader(target, name, secret)) }
  const { tenant, log } = receipts[0] ?? {}
  const resource = {
    attributes: listed({ 'service.name': 'interlock', 'interlock.tenant': tenant, 'interlock.log': log }),
  }
  const scopeLogs = [{ scope: { name: 'interlock' }, logRecords: receipts.map(recordOf) }]
  const body = JSON.stringify({ resourceLogs: [{ resource, scopeLogs }] })
  const bounds = { ...network, timeout: 15 * SECOND, maxBytes: 0 }
  const { ok, status } = await withExchange(bounds, ({ fetch }) => fetch(url, { method: 'POST', headers, body }))
  if (!ok) throw new Error(`The collector answered ${status}.`)
}
