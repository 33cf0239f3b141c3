import type { FlowSource } from '../../api/flow'
import type { ReceiptFields } from '../../api/receipts'
import { sha256 } from '../../base/hash'
import type { MapKey } from '../../policy/cel/values'
import { spellingOf } from '../../policy/flow'

/** What a run's agents have read, as far as it limits what they may do. It holds no payload. */
export interface Flow {
  /** The first text that an outsider may have written. */
  readonly taint?: FlowSource | undefined
  /** Who may see all that was read, as hashes. Absent while that is anyone. */
  readonly audience?: { readonly members: readonly string[]; readonly source: FlowSource } | undefined
  /** Steps that an agent performs itself. It may have their results already, so the worst holds until it reports. */
  readonly unreported?: readonly Flow[] | undefined
}

export const memberOf = (value: MapKey): string => sha256(spellingOf(value)).slice(0, 32)

/** Tainted, and for nobody's eyes. */
export const worstFlow = (source: FlowSource): Flow => ({ taint: source, audience: { members: [], source } })

/** `flow` once its agents have also read what `read` describes. The same object if that changes nothing. */
export function joinFlows(flow: Flow, read: Flow): Flow {
  const taint = flow.taint ?? read.taint
  let audience = flow.audience ?? read.audience
  if (flow.audience && read.audience) {
    const others = new Set(read.audience.members)
    const members = flow.audience.members.filter((member) => others.has(member))
    if (members.length < flow.audience.members.length) audience = { members, source: read.audience.source }
  }
  return taint === flow.taint && audience === flow.audience ? flow : { ...flow, taint, audience }
}

/** What holds now, with the worst assumed of unreported steps. A run that carries on from another starts from this. */
export const currentFlow = ({ unreported = [], ...flow }: Flow): Flow => unreported.reduce(joinFlows, flow)

export function flowFields(flow: Flow): Pick<ReceiptFields, 'tainted' | 'audience'> {
  const { taint, audience } = currentFlow(flow)
  return { tainted: taint !== undefined, audience: audience?.members.length }
}
