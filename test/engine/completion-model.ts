// What completion means, written from the documentation and sharing no code with the engine. It keeps every step in
// a list and reads the whole list each time.

const OWN = ['scribble', 'review']
const UNSETTLED = ['queued', 'pending', 'allowed', 'running', 'verifying', 'unknown']

export class Model {
  steps = []
  paused = false
  #tick = 0

  propose(action: string) {
    const step = { action, hard: !OWN.includes(action), status: 'queued' }
    this.steps.push(step)
    if (this.paused) return
    this.#decide(step)
    if (OWN.includes(action)) this.claim('agent', step)
  }

  claim(who: string, step) {
    if (this.paused || step.status !== 'allowed' || who !== this.#executor(step)) return
    Object.assign(step, { status: 'running', claimed: ++this.#tick })
  }

  result(who: string, step, { result, error }) {
    if (who !== this.#executor(step) || step.reported) return
    const known = result !== undefined || error !== undefined
    if (step.status === 'running' && !known) this.#lose(step)
    if (!known || !['running', 'unknown', 'failed'].includes(step.status)) return
    step.reported = true
    if (step.status !== 'failed') step.heard = ++this.#tick
    if (step.status === 'running') this.#finish(step, result)
    else if (step.status === 'failed' && result !== undefined) {
      this.#lose(step)
      this.paused = true
    }
  }

  verification(who: string, step, { decision }) {
    if (who !== 'checker' || step.status !== 'verifying') return
    if (decision === 'agree') Object.assign(step, { status: 'verified', hard: true })
    else this.#violate(step)
  }

  approval(who: string, step, { decision }) {
    if (who !== 'boss' || step.status !== 'pending') return
    if (decision === 'reject') step.status = 'denied'
    else if (!this.paused) step.status = 'allowed'
  }

  cancel(who: string, step) {
    const waits = ['queued', 'pending', 'allowed'].includes(step.status)
    if (waits && ['agent', 'boss'].includes(who)) step.status = 'cancelled'
  }

  resolve(who: string, step, { result }) {
    if (who === 'boss' && step.status === 'unknown') this.#finish(step, result)
  }

  resume(who: string) {
    if (who !== 'boss' || !this.paused) return
    this.paused = false
    for (const step of this.steps) if (step.status === 'queued') this.#decide(step)
  }

  /** Longer than every timeout. */
  wait() {
    for (const step of this.steps) {
      if (step.status === 'running') this.#lose(step)
      if (step.status === 'allowed' || step.status === 'pending') step.status = 'expired'
      if (step.status === 'verifying') this.#violate(step)
    }
  }

  /** The rules that a completion citing this source would be refused for. */
  missing(source: string): string[] {
    const looked = this.steps.filter(({ action, status }) => action === 'look_up' && status === 'verified')
    const met = {
      unfinished: !this.steps.some(({ status }) => UNSETTLED.includes(status)),
      tested: this.#proves('test', ['edit', 'scribble'], ({ exit }) => exit === 0),
      reviewed: this.#proves('review', ['edit'], () => true),
      cited: looked.some(({ result }) => result.source === source),
    }
    return Object.keys(met).filter((rule) => !met[rule])
  }

  /** The step that was settled last must pass, and so must the one that was heard of last. */
  #proves(action: string, after: string[], passes) {
    const finished = this.steps.filter((step) => step.finished)
    return ['finished', 'heard'].every((order) => {
      const [last] = finished.filter((step) => step.action === action).sort((a, b) => b[order] - a[order])
      const fresh = last && finished.every((step) => !after.includes(step.action) || step.finished < last.claimed)
      return fresh && last.status === 'verified' && last.hard && passes(last.result)
    })
  }

  #lose(step) {
    Object.assign(step, { status: 'unknown', heard: ++this.#tick })
  }

  #executor({ action }) {
    return OWN.includes(action) ? 'agent' : 'runner'
  }

  #decide(step) {
    step.status = step.action === 'deploy' ? 'pending' : 'allowed'
  }

  #finish(step, result) {
    Object.assign(step, { result, finished: ++this.#tick })
    if (result === undefined) step.status = 'failed'
    else if (result.exit === 'garbled') this.#violate(step)
    else step.status = step.action === 'review' ? 'verifying' : 'verified'
  }

  #violate(step) {
    step.status = 'violated'
    this.paused = true
  }
}
