import type { Receipt } from '../../api/receipts'
import type { Report } from '../../api/steps'
import type { Json, JsonObject } from '../../base/json'
import { saltedHash } from '../../receipts/format'
import { conversationHash } from '../runs/conversation'
import type { Reservation } from '../state/model'
import type { Payload } from '../transaction'

/** A receipt that the log has and the state does not reflect, with what its payload still says. */
export interface Lost {
  readonly receipt: Receipt
  readonly opening?: { readonly participants: readonly string[]; readonly input: Json; readonly origin: string }
  /** Of a run that opened in one: the hash of its key, and its first run. */
  readonly conversation?: { readonly hash: string; readonly first: string } | undefined
  readonly args?: JsonObject | undefined
  readonly salt?: string | undefined
  readonly report?: Report
  /** The reservations that its step made. */
  readonly holds?: readonly Reservation[] | undefined
}

export const reserves = ({ status, decision }: Receipt): boolean => status === 'running' || decision === 'retake'

/** `payload` must be the one that the receipt signed. */
export function lostFrom(receipt: Receipt, payload: Payload | undefined): Lost {
  if (!payload) return { receipt }
  const command = payload.call?.command
  if (command?.type === 'open' && receipt.type === 'run.opened') {
    const { participants = [], input = {}, origin } = command
    const caller = payload.call?.caller
    const first = payload.consulted?.conversation?.[1].first ?? receipt.run ?? ''
    const conversation =
      caller && command.conversation ? { hash: conversationHash(caller, command.conversation), first } : undefined
    return { receipt, opening: { participants, input, origin }, conversation }
  }
  const { step_salt: salt, args = command?.type === 'propose' ? command.args : undefined } = payload
  const lost = { receipt, salt, holds: reserves(receipt) ? (payload.holds ?? []) : undefined }
  if ((command?.type === 'result' || command?.type === 'executed') && receipt.result_hash) {
    const { result = null, error } = command
    return { ...lost, report: error === undefined ? { result } : { error } }
  }
  return salt && args && saltedHash(salt, args) === receipt.args_hash ? { ...lost, args } : lost
}
