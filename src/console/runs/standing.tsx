import type { Receipt } from '../../api/receipts'
import type { RunStop } from '../../api/runs'
import { inForce } from '../../directory/stops'
import { Deed } from '../ui/deed'
import { Callout, Card, Reasons, toneOf } from '../ui/parts'
import { deedOf } from './deeds'
import type { Moment } from './entries'
import type { Standing } from './load'

// What holds a run up or has ended it: who did that, when and why.

export const MomentDeed = ({ moment: { receipt, comment } }: { moment: Moment }) => (
  <Deed by={receipt.principal} at={receipt.time} comment={comment}>
    {deedOf(receipt)}
  </Deed>
)

export const isBrake = ({ type }: Receipt): boolean => ['run.paused', 'run.escalated', 'run.ended'].includes(type)

/** The causes whose message says no more than their receipt does. */
const BY_HAND = ['paused', 'halted']

export function Cause({ run: { cause, status, ended_at }, moments }: Standing & { moments: readonly Moment[] }) {
  if (!cause) return null
  const brake = moments.findLast(({ receipt }) => isBrake(receipt) && receipt.status === status)
  return (
    <Callout tone={toneOf(status)} title={ended_at ? 'Why the run ended' : 'Why the run is paused'}>
      {brake && <MomentDeed moment={brake} />}
      {!(brake && BY_HAND.includes(cause.rule)) && <Reasons of={[cause]} />}
    </Callout>
  )
}

function StopDeed({ stop: { type, member, by, at, comment, monitor } }: { stop: RunStop }) {
  const deeds = {
    'principal.suspended': `suspended ${member}${monitor ? `, for the monitor ${monitor},` : ''}`,
    'principal.restored': `restored ${member}`,
    'tenant.stopped': 'stopped every agent',
    'tenant.started': 'lifted the stop',
  }
  return (
    <Deed by={by} at={at} comment={comment}>
      {deeds[type]}
    </Deed>
  )
}

export const suspensionsOf = ({ run, stops }: Standing): RunStop[] =>
  run.ended_at ? [] : inForce(stops).filter(({ member }) => member !== undefined)

export const Suspensions = ({ of }: { of: readonly RunStop[] }) => (
  <>
    {of.map((stop) => (
      <Callout tone="warn" title={`${stop.member} is suspended`}>
        <StopDeed stop={stop} />
      </Callout>
    ))}
  </>
)

export const Observing = ({ run }: Standing) =>
  run.mode === 'observe' ? (
    <Callout tone="info" title="This run is only observed">
      No rule is enforced in it. What enforcing would have stopped is marked.
    </Callout>
  ) : null

export const Stops = ({ stops }: Standing) =>
  stops.length === 0 ? null : (
    <Card title="Stops and suspensions">
      <ul class="list small">
        {stops.map((stop) => (
          <li>
            <StopDeed stop={stop} />
          </li>
        ))}
      </ul>
    </Card>
  )
