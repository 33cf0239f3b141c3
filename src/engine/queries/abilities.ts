import type { Abilities } from '../../api/runs'
import { approverRefusal, brakeRefusal, enforce, isOverseer, readerRefusal, supervisorRefusal } from '../access'
import type { RunContext } from '../context'

/** What the caller's roles and place in the run permit, whatever its status, by the checks that the commands make. */
export function getAbilities(context: RunContext): Abilities {
  const { stream, run, tx } = context
  const { caller } = tx
  enforce(readerRefusal(context, caller))
  const approved = Object.keys(stream.document.contracts)
    .flatMap((action) => {
      const contract = stream.contract(action)
      return contract ? [{ action, contract }] : []
    })
    .filter(({ contract }) => !approverRefusal(context, contract, caller))
  const pause = !brakeRefusal(context, caller)
  return {
    oversee: isOverseer(context, caller),
    pause,
    halt: pause || caller.id === run.opener,
    supervise: !supervisorRefusal(context, caller, 'supervise'),
    approve: approved.map(({ action }) => action),
    grant: approved.filter(({ contract }) => contract.takesGrants).map(({ action }) => action),
  }
}
