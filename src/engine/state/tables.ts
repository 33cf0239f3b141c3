import type { JsonObject } from '../../base/json'
import type { Message } from '../../policy/own-words'
import type { Account, Fact, Lesson, OutboxJob, Repeat, Run, RunStart, Step, Timer, Watch } from './model'
import { type Draft, ordinal, Table } from './store'

export const OUTBOX = 'errand/'

/** What belongs to the stream, and so outlasts its runs. */
export class StreamTables {
  readonly runs: Table<Run>
  /** By run, then step. */
  readonly watches: Table<Watch>
  /** By kind, then in the order they fall due. */
  readonly timers: Table<Timer>
  /** Keys start with `ledger/`, or with a run's prefix. */
  readonly accounts: Table<Account>
  /** By partition, then run. */
  readonly lessons: Table<Lesson>
  /** Idempotency keys of calls that opened a run, ended one, or came after its end. */
  readonly repeats: Table<Repeat>
  /** In the order they fall due. */
  readonly outbox: Table<OutboxJob>
  /** Principals that a monitor has suspended, until the directory says so too. */
  readonly suspending: Table<true>
  /** The run of each step that the guard itself is performing. */
  readonly calls: Table<string>

  constructor(draft: Draft) {
    this.runs = new Table(draft, 'run/')
    this.watches = new Table(draft, 'watch/')
    this.timers = new Table(draft, 'timer/')
    this.accounts = new Table(draft, '')
    this.lessons = new Table(draft, 'lesson/')
    this.repeats = new Table(draft, 'repeat/')
    this.outbox = new Table(draft, OUTBOX)
    this.suspending = new Table(draft, 'suspending/')
    this.calls = new Table(draft, 'call/')
  }

  setTimer(timer: Timer): void {
    this.timers.put(timerKey(timer), timer)
  }

  addJob(job: OutboxJob): void {
    this.outbox.put(jobKey(job), job)
  }
}

export const timerKey = ({ at, kind, id }: Timer): string => `${kind}/${ordinal(at)}/${id}`
export const jobKey = ({ at, id }: OutboxJob): string => `${ordinal(at)}/${id}`

/** All of a run's working state is under this one prefix, so a reset cannot miss any. */
export const runPrefix = (run: string): string => `work/${run}/`

export class RunTables {
  readonly start: Table<RunStart>
  readonly messages: Table<Message>
  readonly steps: Table<Step>
  /** By step, where they are large, so that a run can time out or end its steps without holding them all. */
  readonly args: Table<JsonObject>
  /** By fact, then key. */
  readonly facts: Table<Fact>
  readonly repeats: Table<Repeat>
  /** The waiting step of each proposal, so that a retry finds it. */
  readonly twins: Table<string>

  constructor(draft: Draft, run: string) {
    const prefix = runPrefix(run)
    this.start = new Table(draft, `${prefix}start`)
    this.messages = new Table(draft, `${prefix}message/`)
    this.steps = new Table(draft, `${prefix}step/`)
    this.args = new Table(draft, `${prefix}args/`)
    this.facts = new Table(draft, `${prefix}fact/`)
    this.repeats = new Table(draft, `${prefix}repeat/`)
    this.twins = new Table(draft, `${prefix}twin/`)
  }
}
