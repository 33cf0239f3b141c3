import { messageOf } from '../base/problem'
import {
  compileExpression,
  compileTemplate,
  type Expression,
  type Scope,
  shorten,
  type Template,
} from './cel/expression'

export interface Reason {
  readonly rule: string
  readonly message: string
}

/** A rule that did not hold, and what follows from that. */
export interface Failure<Else extends string> extends Reason {
  readonly else: Else | 'error'
}

export interface Rule<Else extends string> {
  readonly id: string
  readonly that: Expression
  readonly message: Template | undefined
  /** What its failure says, if that quotes nothing. */
  readonly fixedMessage: string | undefined
  readonly else: Else
  readonly stateless: boolean
}

const mustHold = ({ source }: Expression): string => `This must hold: ${source.trim()}`

export function compileRule<Else extends string>(
  document: { id: string; that: string; message?: string | undefined; else?: Else | undefined },
  otherwise: Else,
): Rule<Else> {
  const that = compileExpression(document.that)
  const message = document.message === undefined ? undefined : compileTemplate(document.message)
  return {
    id: document.id,
    that,
    message,
    fixedMessage: document.message?.includes('{{') ? undefined : (document.message ?? mustHold(that)),
    else: document.else ?? otherwise,
    stateless: that.stateless && (message?.stateless ?? true),
  }
}

export interface RuleScope extends Scope {
  /** The same scope less what agents may not see, where there is any such thing. Messages are read by agents. */
  readonly redacted?: Scope | undefined
}

/** What follows when a rule cannot be worked out. One that only warns stops nothing even then. */
export const onError = <Else extends string>(otherwise: Else): Else | 'error' =>
  otherwise === 'warn' ? otherwise : 'error'

/** A rule that gives anything but a boolean has errored. */
export function checkRule<Else extends string>(rule: Rule<Else>, scope: RuleScope): Failure<Else> | undefined {
  const explain = (): string => rule.message?.render(scope.redacted ?? scope) ?? mustHold(rule.that)
  try {
    const holds = rule.that.evaluate(scope)
    if (typeof holds !== 'boolean') throw new Error('it gave neither true nor false')
    return holds ? undefined : { rule: rule.id, message: shorten(explain()), else: rule.else }
  } catch (error) {
    // An error can quote the value that caused it.
    const cause = scope.redacted ? '' : `: ${messageOf(error)}`
    return {
      rule: rule.id,
      message: shorten(`${explain()} (The rule could not be evaluated${cause}.)`),
      else: onError(rule.else),
    }
  }
}
