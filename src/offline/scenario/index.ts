import type { Finding } from '../../authoring/check'
import type { Policy } from '../../policy/compile'
import { type PolicyRule, recordsFailure, rulesOf } from './coverage'
import { mismatches } from './expect'
import { FIRST_RUN, type Move, opensItself } from './format'
import { readScenarios, type Script } from './read'
import { Misstep, Stage } from './stage'

export interface ScenarioResult {
  readonly name: string
  readonly passed: boolean
  /** Of the step that failed, or else of the scenario. */
  readonly line: number
  readonly messages: readonly string[]
}

export interface TestResults {
  /** Mistakes in the scenario file. With an error among them, no scenario is run. */
  readonly findings: readonly Finding[]
  readonly scenarios: readonly ScenarioResult[]
  /** How many rules the policy has. */
  readonly rules: number
  /** The rules that no passing scenario made fail. */
  readonly untested: readonly PolicyRule[]
}

/** Plays each scenario of a file on a fresh engine. Pure: the same files give the same results. */
export function testPolicy(policy: Policy, source: string): TestResults {
  const { scripts, findings } = readScenarios(source, policy)
  const rules = rulesOf(policy.document)
  let untested = rules
  const scenarios = scripts.map((script) => {
    const stage = new Stage(script.stream, script.scenario)
    const result = play(script, stage)
    const failedHere = (rule: PolicyRule): boolean =>
      rule.stream === script.stream.name && stage.simulator.entries.some(({ receipt }) => recordsFailure(receipt, rule))
    if (result.passed) untested = untested.filter((rule) => !failedHere(rule))
    return result
  })
  return { findings, scenarios, rules: rules.length, untested }
}

/** Stops at the first step that goes wrong, since the rest would fail for the same cause. */
function play({ scenario, line }: Script, stage: Stage): ScenarioResult {
  const { name, input, message, pasted, actions, participants, steps } = scenario
  const moves = steps.map((move, index) => ({ move, line: line(index) }))
  if (!opensItself(scenario))
    moves.unshift({ move: { open: FIRST_RUN, input, message, pasted, actions, participants }, line: line() })
  for (const { move, line } of moves) {
    const messages = attempt(stage, move)
    if (messages.length > 0) return { name, passed: false, line, messages }
  }
  return { name, passed: true, line: line(), messages: [] }
}

function attempt(stage: Stage, move: Move): string[] {
  try {
    return mismatches(move, stage.play(move), stage.run)
  } catch (error) {
    if (error instanceof Misstep) return [error.message]
    throw error
  }
}
