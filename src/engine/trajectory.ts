import type { ProofFile, Receipt } from '../api/receipts'
import type { Json, JsonObject } from '../base/json'
import { STEP_EVENTS } from '../policy/format'
import { runOf } from '../receipts/format'
import type { Payload } from './transaction'

/** What a member may note about its own work. A note under any other name cannot pass for the guard's record. */
const NOTED = ['user_message', 'model_message', 'tool_call', 'tool_result', ...STEP_EVENTS] as const

export const EVENT_TYPES = [
  ...NOTED,
  'note',
  'approval',
  'verification',
  'completion',
  'step_status',
  'run_status',
] as const

export type EventType = (typeof EVENT_TYPES)[number]
type Strength = NonNullable<Receipt['strength']>

type Copied =
  'run' | 'time' | 'principal' | 'action' | 'step' | 'verdict' | 'status' | 'rules' | 'decision' | 'verified'

/** One receipt of a run, as what happened rather than as what the guard did about it. */
export interface TrajectoryEvent extends Pick<Receipt, Copied> {
  readonly v: 1
  /** The receipt's place in the proof: up to the run's end, its `run_seq`. */
  readonly index: number
  readonly type: EventType
  /** Soft if the agent could have written its `data`. */
  readonly strength: Strength
  /** For a step of any type: which half of it this is. */
  readonly part?: 'call' | 'result'
  /** For a `note`: the type that its author gave. */
  readonly name?: string | undefined
  readonly receipt: string
  readonly data?: Json | undefined
}

type Kind = Pick<TrajectoryEvent, 'type' | 'strength' | 'part' | 'name'>

const noted = (name: string | undefined): EventType | undefined => NOTED.find((type) => type === name)

function kindOf({ type, event, strength, status, decision, replaces, principal_kind }: Receipt): Kind {
  const ofCaller = principal_kind === 'agent' ? 'soft' : 'hard'
  switch (type) {
    case 'run.opened':
      return { type: noted(event) ?? 'run_status', strength: ofCaller }
    case 'event.noted':
    case 'event.refused': {
      const known = type === 'event.noted' ? noted(event) : undefined
      return { type: known ?? 'note', strength: strength ?? 'soft', name: known ? undefined : event }
    }
    case 'step.proposed':
    case 'step.rollback': {
      const byOverseer = type === 'step.rollback' || replaces !== undefined
      return { type: noted(event) ?? 'tool_call', strength: byOverseer ? 'hard' : 'soft', part: 'call' }
    }
    case 'step.result':
    case 'step.late_result':
      return { type: noted(event) ?? 'tool_result', strength: strength ?? 'soft', part: 'result' }
    case 'step.verification':
      return { type: 'verification', strength: 'hard' }
    case 'completion.refused':
      return { type: 'completion', strength: 'soft' }
  }
  // An approver's edit is receipted as the cancelling of the step that it replaces.
  if (['step.approved', 'step.rejected', 'step.confirmed', 'step.declined'].includes(type) || decision === 'edit')
    return { type: 'approval', strength: 'hard' }
  if (type === 'run.ended' && status === 'completed') return { type: 'completion', strength: 'soft' }
  return { type: type.startsWith('step.') ? 'step_status' : 'run_status', strength: ofCaller }
}

/** What callers wrote in their commands, less what only addresses them. */
const CONTENT = new Set([
  'input',
  'message',
  'args',
  'justification',
  'result',
  'error',
  'comment',
  'output',
  'plan',
  'lesson',
])

function dataOf({ call, args, result, reasons }: Payload): Json | undefined {
  if (call?.command.type === 'event') return call.command.event.payload
  const written = Object.entries(call?.command ?? {}).filter(([name]) => CONTENT.has(name))
  const data = [...written, ...Object.entries({ args, result, reasons })].filter(([, value]) => value !== undefined)
  return data.length > 0 ? (Object.fromEntries(data) as JsonObject) : undefined
}

/** One event for each receipt, with `data` if the proof has payloads. Verify the proof first. */
export function trajectoryOf({ receipts, payloads }: ProofFile): TrajectoryEvent[] {
  return receipts.map((receipt, index) => {
    const { time, principal, action, step, verdict, status, rules, decision, verified, hash } = receipt
    const payload = payloads?.[index] as Payload | undefined
    const copied = { principal, action, step, verdict, status, rules, decision, verified }
    return {
      v: 1,
      run: runOf(receipt),
      index,
      time,
      ...kindOf(receipt),
      ...copied,
      receipt: hash,
      data: payload && dataOf(payload),
    }
  })
}
