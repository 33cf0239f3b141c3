import type { Checkpoint, Receipt } from '../api/receipts'
import { type Fault, type Flaw, faultAt } from './fault'
import { EMPTY_HEAD, type Head, headOf } from './format'
import type { TrustedKeys } from './keys'

type Link = readonly [seq: number | null, prev: string | null]

const inLog = ({ seq, prev }: Receipt): Link => [seq, prev]
const inRun = ({ run_seq, run_prev }: Receipt): Link => [run_seq, run_prev]

/** The head that a receipt claims to follow, for a chain whose earlier part is not at hand. */
const claimedBy = ([seq, prev]: Link): Head => ({ size: seq ?? 0, hash: prev })

function linkFlaw(head: Head, [seq, prev]: Link, chain: string): Flaw | undefined {
  const misplaced = `is number ${seq} of its ${chain}, where number ${head.size} belongs`
  if (seq === null || seq < head.size) return { code: 'out-of-order', cause: `${misplaced}: it was repeated or moved` }
  if (seq > head.size) return { code: 'missing', cause: `${misplaced}: that one was dropped or moved` }
  if (prev === head.hash) return undefined
  return { code: 'broken-link', cause: `does not follow the one before it in its ${chain}: one of them was replaced` }
}

type Origin = Pick<Receipt, 'tenant' | 'log'>

export const logId = ({ tenant, log }: Origin): string => `${tenant}/${log}`

const foreignFlaw = (owner: string | null, expected: string | null): Flaw | undefined =>
  owner === expected ? undefined : { code: 'foreign', cause: `belongs to ${owner ?? 'no run'}, not to ${expected}` }

export interface RunOptions {
  /** Accepts a run with no `run.ended`. Nothing then shows that its latest receipts are there. */
  readonly partial?: boolean | undefined
}

/** Of a run's receipts, those from its opening to its end. */
export const ownChain = (receipts: readonly Receipt[]): Receipt[] => receipts.filter(({ run }) => run !== null)

/** Of a run's receipts, those that followed its end, such as a resolution or a rollback. */
export const afterEnd = (receipts: readonly Receipt[]): Receipt[] => receipts.filter(({ run }) => run === null)

/** Only the log's chain links these, so alone they show their order and no more. */
function laterFlaw({ seq, ended_run }: Receipt, before: Receipt, run: string | null): Flaw | undefined {
  const cause = `is number ${seq} of its log, after number ${before.seq}: it was repeated or moved`
  return foreignFlaw(ended_run ?? null, run) ?? (seq > before.seq ? undefined : { code: 'out-of-order', cause })
}

/** Checks one run's receipts, oldest first, with any that followed its end, and gives the first fault. */
export function verifyRun(
  receipts: readonly Receipt[],
  keys: TrustedKeys,
  options: RunOptions = {},
): Fault | undefined {
  let head = EMPTY_HEAD
  const first = receipts[0]
  if (!first) return { code: 'cut-short', at: 0, message: 'There are no receipts.' }
  /** The latest receipt, once the run has ended. */
  let closed: Receipt | undefined
  for (const receipt of receipts) {
    const flaw =
      keys.flawIn(receipt) ??
      foreignFlaw(logId(receipt), logId(first)) ??
      (closed && receipt.run === null
        ? laterFlaw(receipt, closed, first.run)
        : (foreignFlaw(receipt.run, first.run ?? 'a run') ?? linkFlaw(head, inRun(receipt), 'run')))
    if (flaw) return faultAt(head.size, receipt, flaw)
    head = { size: head.size + 1, hash: receipt.hash }
    if (closed || receipt.type === 'run.ended') closed = receipt
  }
  if (options.partial || closed) return undefined
  const message = `The run stops after receipt ${head.size - 1} with no run.ended: it was cut short, or had not ended.`
  return { code: 'cut-short', at: head.size, message }
}

function verifyCheckpoint(checkpoint: Checkpoint, keys: TrustedKeys): Fault | undefined {
  const flaw = keys.flawIn(checkpoint)
  return flaw && { code: flaw.code, message: `The checkpoint of ${checkpoint.time} ${flaw.cause}.` }
}

export interface LogOptions {
  /** The log must still hold all that each of these saw. */
  readonly checkpoints?: readonly Checkpoint[]
  /** Where the receipts start, if not at the beginning. */
  readonly from?: Head | undefined
}

/** Checks a log, and each run within it, one receipt at a time. It holds only the heads of runs that are open. */
export class LogVerifier {
  #head: Head
  #fault: Fault | undefined
  #id: string | undefined
  readonly #checkpoints: readonly Checkpoint[]
  readonly #openRuns = new Map<string, Head>()
  /** Whether a run's earlier receipts may lie outside what this has seen. */
  readonly #joinsRuns: boolean

  constructor(
    private readonly keys: TrustedKeys,
    { checkpoints = [], from = EMPTY_HEAD }: LogOptions = {},
  ) {
    this.#head = from
    this.#joinsRuns = from.size > 0
    this.#checkpoints = checkpoints
    for (const checkpoint of checkpoints) {
      this.#fault ??= verifyCheckpoint(checkpoint, keys) ?? this.#unreachable(checkpoint)
    }
    this.#fault ??= this.#disagreement()
  }

  /** The end of what has been verified. */
  get head(): Head {
    return this.#head
  }

  /** Gives the first fault so far. After one, later receipts are not looked at. */
  add(receipt: Receipt): Fault | undefined {
    if (this.#fault) return this.#fault
    this.#id ??= logId(this.#checkpoints[0] ?? receipt)
    const flaw =
      this.keys.flawIn(receipt) ??
      foreignFlaw(logId(receipt), this.#id) ??
      linkFlaw(this.#head, inLog(receipt), 'log') ??
      this.#followRun(receipt)
    if (flaw) this.#fault = faultAt(this.#head.size, receipt, flaw)
    else this.#head = headOf(receipt)
    this.#fault ??= this.#disagreement()
    return this.#fault
  }

  /** Gives the first fault, once there are no more receipts. */
  finish(): Fault | undefined {
    const { size } = this.#head
    const longer = this.#checkpoints.find((checkpoint) => checkpoint.size > size)
    if (this.#fault || !longer) return this.#fault
    const message = `The log has ${size} ${size === 1 ? 'receipt' : 'receipts'}, but had ${longer.size} at ${longer.time}: it was shortened.`
    return { code: 'cut-short', at: size, message }
  }

  #followRun(receipt: Receipt): Flaw | undefined {
    const { run, type, hash } = receipt
    if (run === null) return undefined
    const head = this.#openRuns.get(run) ?? (this.#joinsRuns ? claimedBy(inRun(receipt)) : EMPTY_HEAD)
    if (type === 'run.ended') this.#openRuns.delete(run)
    else this.#openRuns.set(run, { size: head.size + 1, hash })
    return linkFlaw(head, inRun(receipt), 'run')
  }

  #unreachable({ size, time }: Checkpoint): Fault | undefined {
    if (size >= this.#head.size) return undefined
    const message = `The receipts start at ${this.#head.size}, past the ${size} that the checkpoint of ${time} saw.`
    return { code: 'missing', at: size, message }
  }

  #disagreement(): Fault | undefined {
    const { size, hash } = this.#head
    const other = this.#checkpoints.find((checkpoint) => checkpoint.size === size && checkpoint.head !== hash)
    if (!other) return undefined
    const message = `The first ${size} receipts are not those that the checkpoint of ${other.time} saw: the log was rewritten.`
    return { code: 'rewritten', at: size - 1, message }
  }
}

/** Checks a log's receipts, oldest first, and gives the first fault. */
export function verifyLog(receipts: Iterable<Receipt>, keys: TrustedKeys, options?: LogOptions): Fault | undefined {
  const verifier = new LogVerifier(keys, options)
  for (const receipt of receipts) if (verifier.add(receipt)) break
  return verifier.finish()
}
