import type { Call } from '../engine/commands'
import { openedAt, parseRunId } from '../engine/ids'
import { dueRetirements, isStored, KEPT_AT_LEAST } from '../engine/runs/retire'
import type { Host } from './host'
import { unwrap } from './protocol'

/** Few, because the end of a run waits for its turn to seal. */
const AT_ONCE = 12

/** Moves the ended runs that are due from the object to R2, each with the list of its segments. */
export const retireRuns = ({ sealer, state, archive, journal, pipeline }: Host, now: number): Promise<void> =>
  // Nothing is sealed meanwhile, so a run gains no segment between the two steps.
  sealer.inTurn(async () => {
    const due = dueRetirements(state, now, AT_ONCE)
    await Promise.all(
      due.map(({ run }) => run && archive.storeRun({ v: 1, row: run, segments: journal.spansOf(run.id) })),
    )
    const calls = due.map(
      ({ timer, run }): Call => ({ caller: null, command: { type: 'retire', timer, archived: !!run } }),
    )
    await pipeline.submit(calls, {
      alongside({ replies }) {
        for (const [index, { timer }] of due.entries()) if (unwrap(replies[index])) journal.forgetSpans(timer.id)
      },
    })
  })

/** The run that a call names, if it may have been retired. */
export function retiredRunOf({ state }: Host, call: Call | undefined): string | undefined {
  const run = call && 'run' in call.command ? call.command.run : ''
  return openedAt(run) + KEPT_AT_LEAST <= Date.now() && parseRunId(run) && !isStored(state, run) ? run : undefined
}

export const reinstateRun = ({ sealer, archive, journal, pipeline }: Host, run: string): Promise<void> =>
  sealer.inTurn(async () => {
    const retired = await archive.run(run)
    if (retired?.row.id !== run) return
    await pipeline.submit([{ caller: null, command: { type: 'reinstate', row: retired.row } }], {
      alongside: () => journal.addSpans(run, retired.segments),
    })
  })
