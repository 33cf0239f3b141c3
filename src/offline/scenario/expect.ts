import type { RunView } from '../../api/runs'
import type { StepStatus } from '../../api/steps'
import type { Reason } from '../../policy/rule'
import type { EXPECTATIONS, Move } from './format'
import type { Outcome } from './stage'

type Expected = Partial<
  Record<Exclude<(typeof EXPECTATIONS)[number], 'rules' | 'tainted'>, string> & { rules: string[]; tainted: boolean }
>

/** A slip in a scenario is denied for one of these before any rule is read, which a bare `deny` must not accept. */
const SLIPS = ['role', 'args-schema', 'result-schema', 'output-schema', 'unfinished']
const SETBACKS: readonly StepStatus[] = ['denied', 'violated', 'failed', 'expired']

/** How an outcome differs from what its move expects, followed by the reasons that the guard gave. Empty if it fits. */
export function mismatches(move: Move, outcome: Outcome, run: RunView | undefined): string[] {
  const expected: Expected = move
  const reasons = reasonsOf(outcome)
  const differences = [
    ...differs('the problem', expected.problem, outcome.problem?.code ?? 'none'),
    ...wrongEnding(move, outcome),
    ...differs('that enforcing would', expected.would, outcome.step?.would ?? outcome.step?.verdict ?? 'nothing'),
    ...wrongRules(expected, outcome.problem ? [] : reasons),
    ...differs('the lesson to be', expected.lesson_status, outcome.completion?.lesson?.status ?? 'none'),
    ...differs('the run to be', expected.run_status, run?.status ?? 'no run'),
    ...differs('tainted to be', expected.tainted?.toString(), String(run?.tainted)),
    ...differs('the phase', expected.phase, run?.phase ?? 'none'),
  ]
  const { says } = expected
  if (says !== undefined && !reasons.some(({ message }) => message.includes(says))) {
    differences.push(`Expected a message that says "${says}".`)
  }
  return differences.length > 0 ? [...differences, ...reasons.map(({ rule, message }) => `${rule}: ${message}`)] : []
}

function reasonsOf({ step, completion, problem }: Outcome): readonly Reason[] {
  if (problem) return [{ rule: problem.code, message: problem.message }]
  return step?.reasons ?? completion?.missing ?? []
}

const differs = (what: string, expected: string | undefined, found: string): string[] =>
  expected === undefined || expected === found ? [] : [`Expected ${what} ${expected}, but got ${found}.`]

/** A move that says nothing of how it ends is setting the scene, and must go through. */
function wrongEnding(move: Move, { step, completion, problem }: Outcome): string[] {
  const { expect, rules, problem: expectedProblem }: Expected = move
  if (problem)
    return expectedProblem && !expect ? [] : [`Expected ${expect ?? 'this to go through'}, but it was an error.`]
  const ending = step ? [step.verdict, step.status] : [completion?.accepted === false ? 'refused' : 'accepted']
  const found = ending.join(', ')
  if (expect === 'allow' && step?.status === 'violated' && !rules)
    return [`Expected allow, but the result was violated.`]
  if (expect) return ending.includes(expect) ? [] : [`Expected ${expect}, but got ${found}.`]
  const asked = ['reject', 'decline', 'refuse', 'error', 'resolve'].some((key) => key in move)
  const setback = step ? SETBACKS.includes(step.status) : completion?.accepted === false
  return setback && !asked && !rules ? [`Expected this to go through, but got ${found}.`] : []
}

function wrongRules({ expect, rules }: Expected, reasons: readonly Reason[]): string[] {
  const found = reasons.map(({ rule }) => rule)
  if (rules) return differs('the rules', asList(rules), asList(found))
  const slip = expect && found.find((rule) => SLIPS.includes(rule))
  return slip ? [`It was stopped by ${slip}, not by a rule of the policy. If that is meant, list it in \`rules\`.`] : []
}

const asList = (rules: readonly string[]): string => `[${[...new Set(rules)].sort().join(', ')}]`
