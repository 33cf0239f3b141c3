import type { JsonObject } from '../../base/json'
import type { Message } from '../../policy/own-words'
import type {
  Account,
  Conversation,
  Fact,
  IdempotencyRecord,
  Lesson,
  OpenItem,
  OutboxJob,
  Post,
  RunStart,
  Task,
  Timer,
} from './model'
import { type Draft, ordinal, Table } from './store'
import { upgradeCall, upgradeRun, upgradeStep } from './upgrade'

// Every key prefix. Stored keys never change, so four keep an earlier word: `errand` is an outbox job, `watch` an open
// item, `repeat` an idempotency record (also as a timer's kind), and `twin` a duplicate.

export const OUTBOX = 'errand/'
export const TASKS = 'task/'
export const TIMERS = 'timer/'

/** What belongs to the stream, and so outlasts its runs. */
export const streamTables = (draft: Draft) => ({
  runs: new Table(draft, 'run/', upgradeRun),
  /** By run, then step. */
  openItems: new Table<OpenItem>(draft, 'watch/'),
  /** The open items that wait for someone, under the same keys. */
  tasks: new Table<Task>(draft, TASKS),
  /** By `timerKey`. */
  timers: new Table<Timer>(draft, TIMERS),
  /** Keys start with `ledger/`, or with a run's prefix. */
  accounts: new Table<Account>(draft, ''),
  /** By a hash of their opener and key, then partition. */
  conversations: new Table<Conversation>(draft, 'conversation/'),
  /** By a tag's keyed hash and then run, and the other way round. */
  runsByTag: new Table<true>(draft, 'tag/'),
  tagsByRun: new Table<true>(draft, 'tagged/'),
  /** By partition, then run. */
  lessons: new Table<Lesson>(draft, 'lesson/'),
  /** For calls that opened a run, ended one, or came after its end. */
  idempotency: new Table<IdempotencyRecord>(draft, 'repeat/'),
  /** By `jobKey`. */
  outbox: new Table<OutboxJob>(draft, OUTBOX),
  /** By step. */
  posts: new Table<Post>(draft, 'post/'),
  /** Principals that a monitor has suspended, until the directory says so too. */
  suspending: new Table<true>(draft, 'suspending/'),
  /** By step. */
  calls: new Table(draft, 'call/', upgradeCall),
})

export type StreamTables = ReturnType<typeof streamTables>

// Both sort in the order that they fall due, timers within their kind.
export const timerKey = ({ at, kind, id }: Timer): string => `${kind}/${ordinal(at)}/${id}`
export const jobKey = ({ at, id }: OutboxJob): string => `${ordinal(at)}/${id}`

export const setTimer = ({ timers }: StreamTables, timer: Timer): void => timers.put(timerKey(timer), timer)
export const addJob = ({ outbox }: StreamTables, job: OutboxJob): void => outbox.put(jobKey(job), job)

/** All of a run's working state is under this one prefix, so a reset cannot miss any. */
export const runPrefix = (run: string): string => `work/${run}/`

export const runTables = (draft: Draft, prefix: string) => ({
  start: new Table<RunStart>(draft, `${prefix}start`),
  messages: new Table<Message>(draft, `${prefix}message/`),
  steps: new Table(draft, `${prefix}step/`, upgradeStep),
  /** By step, where they are large, so that a run can time out or end its steps without holding them all. */
  args: new Table<JsonObject>(draft, `${prefix}args/`),
  /** By fact, then key. */
  facts: new Table<Fact>(draft, `${prefix}fact/`),
  /** By fact: how many keys it has. */
  factSizes: new Table<number>(draft, `${prefix}factsize/`),
  /** By a hash of each value that an answer with `remember` admitted. */
  remembered: new Table<true>(draft, `${prefix}remembered/`),
  idempotency: new Table<IdempotencyRecord>(draft, `${prefix}repeat/`),
  /** By a hash of a proposal, the step that a duplicate of it is answered with. */
  duplicates: new Table<string>(draft, `${prefix}twin/`),
})
