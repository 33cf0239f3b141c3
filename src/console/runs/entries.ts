import type { Receipt } from '../../api/receipts'
import type { StepView } from '../../api/steps'
import type { Json } from '../../base/json'
import type { Payload } from '../../engine/transaction'

export interface Moment {
  readonly receipt: Receipt
  readonly payload?: Payload | undefined
  readonly comment?: string | undefined
}

/** One line of a timeline: a step with all that happened to it, or one event of the run. */
export interface TimelineItem {
  readonly step: string | undefined
  readonly moments: Moment[]
  /** The step as it stands, while the guard still holds it. */
  view?: StepView | undefined
}

/** The step that a receipt tells of. Others, such as an escalation, only mention one. */
export const stepOf = ({ type, step }: Receipt): string | undefined => (/^(step|call)\./.test(type) ? step : undefined)

export function entriesOf(moments: readonly Moment[], views: readonly StepView[]): TimelineItem[] {
  const entries = new Map<string, TimelineItem>()
  function entryFor(key: string, step: string | undefined): TimelineItem {
    const entry = entries.get(key) ?? { step, moments: [] }
    entries.set(key, entry)
    return entry
  }
  for (const moment of moments) {
    const step = stepOf(moment.receipt)
    entryFor(step ?? moment.receipt.hash, step).moments.push(moment)
  }
  for (const view of views) entryFor(view.id, view.id).view = view
  return [...entries.values()]
}

/** Without its payload, a reason is only its rule's id. */
export const reasonsOf = ({ receipt, payload }: Moment): readonly { rule: string; message?: string }[] =>
  payload?.reasons ?? (receipt.rules ?? []).map((rule) => ({ rule }))

export interface StepContent {
  readonly action: string | undefined
  readonly args: Json | undefined
  readonly justification: string | undefined
  readonly result: Json | undefined
  readonly error: string | undefined
}

/** What was proposed and what came back: from the payloads where the viewer has them, and else from the live step. */
export function contentOf({ moments, view }: TimelineItem): StepContent {
  const payloads = moments.flatMap(({ payload }) => payload ?? [])
  const commands = payloads.flatMap(({ call }) => call?.command ?? [])
  const proposal = commands.find((command) => command.type === 'propose')
  const reports = [...commands, ...payloads]
  const result = reports.findLast((report) => 'result' in report && report.result !== undefined)
  const error = reports.findLast((report) => 'error' in report && report.error !== undefined)
  return {
    action: moments[0]?.receipt.action ?? proposal?.action ?? view?.action,
    args: proposal?.args ?? payloads.find(({ args }) => args)?.args ?? view?.args,
    justification: proposal?.justification ?? view?.justification ?? undefined,
    result: (result as Partial<StepContent> | undefined)?.result ?? view?.result ?? view?.late?.result,
    error: (error as Partial<StepContent> | undefined)?.error ?? (view?.late ?? view)?.error,
  }
}
