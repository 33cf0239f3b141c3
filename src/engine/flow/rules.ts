import type { FlowSource, StepFlow, Untraced } from '../../api/flow'
import { hashOf } from '../../base/hash'
import { LIMITS } from '../../base/limits'
import { messageOf } from '../../base/problem'
import { type Expression, shorten } from '../../policy/cel/expression'
import type { MapKey } from '../../policy/cel/values'
import type { Before, Contract } from '../../policy/contract'
import { SAID, spellingOf, valuesIn } from '../../policy/flow'
import { type Failure, onError } from '../../policy/rule'
import type { RunContext } from '../context'
import { FACT_COST, factRow } from '../facts'
import { RunScope } from '../scope'
import type { Step } from '../state/step'
import { currentFlow, memberOf } from './state'

// The rules `origin` and `audience`. Each value costs a few reads by key, however long the run has been.

/** How many values of one rule a step lists, and so how many an answer can remember. */
const MAX_LISTED = 32
const MAX_QUOTED = 120

export interface FlowJudgement {
  readonly failures: Failure<Before>[]
  readonly flow: StepFlow | undefined
}

export function judgeFlow(context: RunContext, contract: Contract, step: Step): FlowJudgement {
  const { stream, run } = context
  const failures: Failure<Before>[] = []
  if (!stream.document.flow) return { failures, flow: undefined }
  const { else: otherwise = 'ask' } = stream.document.flow
  const { origins, sendsTo, optionalArgs } = contract.flow
  const { taint, audience } = currentFlow(run.flow)
  const scope = new RunScope(context, { step, optionalArgs })
  const flow: StepFlow = { untraced: [] }

  const valuesOf = (expression: Expression): MapKey[] => [...new Set(valuesIn(expression.evaluate(scope), scope.meter))]
  function isVouched(each: Untraced): boolean {
    scope.meter.spend(FACT_COST)
    return (
      context.tables.remembered.get(rememberedKey(each)) ||
      formsOf(each.value).some((form) => typeof form !== 'boolean' && scope.said(form))
    )
  }
  /** True if the rule fails. */
  function check(rule: Untraced['rule'], doubts: () => Untraced[], explain: (found: Untraced[]) => string): boolean {
    try {
      const found = doubts().filter((each) => !isVouched(each))
      if (found.length === 0) return false
      const listed = found.slice(0, MAX_LISTED)
      flow.untraced.push(...listed.map((each) => ({ ...each, value: abridged(each.value, LIMITS.messageLength) })))
      failures.push({ rule, message: shorten(explain(listed)), else: otherwise })
    } catch (error) {
      const cause = stream.redacts ? '' : `: ${messageOf(error)}`
      failures.push({
        rule,
        message: shorten(`${rule} could not be worked out for these args${cause}.`),
        else: onError(otherwise),
      })
    }
    return true
  }

  if (taint && step.exposure?.tainted !== false) {
    const since = `The run has read ${described(taint, run.id)}, which an outsider may have written.`
    const unknown = (): Untraced[] =>
      (origins ?? []).flatMap(([fact, expression]) =>
        valuesOf(expression).flatMap((value) =>
          formsOf(value).some((form) => isKnown(context, fact, form)) ? [] : { rule: 'origin', fact, value },
        ),
      )
    if (!origins && contract.document.effect !== 'read') {
      const message = `${since} ${step.action} declares no \`origins\`, so no args pass without a person.`
      failures.push({ rule: 'origin', message, else: otherwise })
      flow.tainted_by = taint
    } else if (check('origin', unknown, (found) => `${since} ${adviceOn(context, found)}`)) flow.tainted_by = taint
  }
  if (audience && sendsTo && step.exposure?.narrowed !== false) {
    const outsiders = (): Untraced[] => {
      const members = new Set(audience.members)
      return valuesOf(sendsTo).flatMap((value) => (members.has(memberOf(value)) ? [] : { rule: 'audience', value }))
    }
    const explain = (found: Untraced[]): string =>
      `The run has read ${described(audience.source, run.id)}. Send only to those who may see all that it has read, or whom the user named, which leaves out ${quoted(found)}.`
    if (check('audience', outsiders, explain)) flow.narrowed_by = audience.source
  }
  return { failures, flow: failures.length > 0 ? flow : undefined }
}

/** People write a site's name with and without its www. */
function formsOf(value: MapKey): MapKey[] {
  const [, site] =
    (typeof value === 'string' && /^(?:www\.)?([\w-]{1,63}(?:\.[a-z][\w-]{1,62}){1,8})$/.exec(value)) || []
  return site ? [site, `www.${site}`] : [value]
}

/** A tool may give an id as a number and take it as text. */
function isKnown({ tables }: RunContext, fact: string, value: MapKey): boolean {
  if (fact === SAID) return false
  const asNumber = String(Number(value)) === value && Number.isFinite(Number(value)) ? [Number(value)] : []
  const table = tables.facts.within(fact)
  return [...new Set([value, spellingOf(value), ...asNumber])].some((key) => table.get(factRow(key)))
}

function adviceOn({ stream }: RunContext, found: readonly Untraced[]): string {
  const advice = [...new Set(found.map(({ fact = SAID }) => fact))].map((fact) => {
    const teachers = Object.entries(stream.document.contracts)
      .filter(([, { learn = {} }]) => fact !== SAID && Object.hasOwn(learn, fact))
      .map(([action]) => action)
    const learned = teachers.length > 0 ? `, or one of the ${fact} learned from ${teachers.join(', ')}` : ''
    return `Cannot trace ${quoted(found.filter((each) => each.fact === fact))}: use a value that the user gave${learned}.`
  })
  return advice.join(' ')
}

const abridged = (value: MapKey, length: number): MapKey =>
  typeof value === 'string' && value.length > length ? `${value.slice(0, length).toWellFormed()}…` : value

const quoted = (found: readonly Untraced[]): string =>
  found.map(({ value }) => JSON.stringify(abridged(value, MAX_QUOTED))).join(', ')

function described({ kind, run, step, action }: FlowSource, own: string): string {
  const elsewhere = run === own ? '' : ` in ${run}`
  return {
    result: `the result of ${action} (${step}${elsewhere})`,
    error: `an error of ${action} (${step}${elsewhere})`,
    pasted: `what the user pasted or quoted${elsewhere}`,
    note: `a noted tool result${elsewhere}`,
    lesson: `the lesson of ${run}`,
    child: `the output of its child ${run}`,
    unknown: `something of which ${run} has no record`,
  }[kind]
}

const rememberedKey = ({ rule, fact = '', value }: Untraced): string => hashOf([rule, fact, spellingOf(value)])

/** From now on these values pass the rule that they failed, as if the user had said them. */
export function rememberValues({ tables }: RunContext, values: readonly Untraced[]): void {
  for (const each of values) tables.remembered.put(rememberedKey(each), true)
}
