import { RunContext } from '../engine/context'
import { RunScope } from '../engine/scope'
import { Draft } from '../engine/state/store'
import { Transaction } from '../engine/transaction'
import { fromJson, lazyMap } from '../policy/cel/values'
import { EMPTY_HEAD } from '../receipts/format'

const blank = {} as never

const transaction = new Transaction(new Draft(), EMPTY_HEAD, blank, blank)

/**
 * An empty instance of each class that lasts only as long as a decision. Nothing reads them. A full garbage collection
 * that finds no instance of a class makes V8 forget its layout, and discard all the optimised code that relied on it.
 */
export const SPECIMENS: readonly unknown[] = [
  new RunScope(new RunContext(transaction, blank, blank), {}),
  fromJson([{}]),
  lazyMap(blank, blank),
]
