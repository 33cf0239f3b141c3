import { SECOND } from '../base/duration'
import { printLines } from './terminal'

const INTERVAL = 2 * SECOND

/** Reports a count on standard error every few seconds, so that quick work prints nothing. */
export function progress(doing: string): (done: number, total?: number) => void {
  let due = Date.now() + INTERVAL
  return (done, total) => {
    if (Date.now() < due) return
    due = Date.now() + INTERVAL
    printLines([`${doing}: ${done}${total === undefined ? '' : ` of ${total}`}`], process.stderr)
  }
}
