import { LIMITS } from '../base/limits'

/** Counts the work that a tenant's expressions, patterns and schemas do for one decision. */
export class Meter {
  #left: number = LIMITS.work

  get exhausted(): boolean {
    return this.#left < 0
  }

  spend(units: number): void {
    this.#left -= units
    if (this.#left < 0) throw new Error(`it needs more than the work limit of ${LIMITS.work} units`)
  }
}
