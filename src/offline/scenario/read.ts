import type { Code } from '../../authoring/check/codes'
import { readDocument } from '../../authoring/check/document'
import { EnoughErrors, type Finding, type Path, Report } from '../../authoring/check/report'
import { didYouMean, listed, quoted } from '../../authoring/check/suggest'
import { contractName } from '../../base/action'
import type { Policy, Stream } from '../../policy/compile'
import { rolesOf } from './cast'
import {
  EXPECTATIONS,
  FIRST_RUN,
  type Move,
  opensItself,
  type Principals,
  type Scenario,
  type ScenarioFile,
  scenarioFormat,
  targetOf,
} from './format'

/** A scenario with its file's settings folded in. */
export interface Script {
  readonly scenario: Scenario
  readonly stream: Stream
  /** The line of one of its steps, or with no index its own. */
  line(step?: number): number
}

export interface ReadScenarios {
  /** Empty if any finding is an error. */
  readonly scripts: readonly Script[]
  readonly findings: readonly Finding[]
}

/** Reads a scenario file, and checks every name in it against the policy. */
export function readScenarios(source: string, policy: Policy): ReadScenarios {
  const report = new Report()
  let scripts: Script[] = []
  try {
    const read = readDocument(source, scenarioFormat, report)
    // A step that was left out would make sound names look wrong.
    if (read && !report.failed) scripts = new Names(policy, report).file(read.kept)
  } catch (error) {
    if (!(error instanceof EnoughErrors)) throw error
  }
  return { scripts: report.failed ? [] : scripts, findings: report.findings }
}

/** What a step may name, which grows as a scenario goes on. */
interface Known {
  readonly principals: string[]
  readonly actions: string[]
  readonly steps: string[]
  readonly runs: string[]
}

class Names {
  constructor(
    private readonly policy: Policy,
    private readonly report: Report,
  ) {}

  file({ scenarios, stream, now, principals = {} }: ScenarioFile): Script[] {
    this.#principals(principals, [])
    return scenarios.flatMap((written, index) => {
      const path = ['scenarios', index]
      this.#principals(written.principals ?? {}, path)
      if (!written.steps.some((move) => EXPECTATIONS.some((key) => key in move))) {
        const message = 'This scenario expects nothing, so it proves nothing.'
        this.report.add('missing-key', path, { message, fix: `Give a step one of ${listed(EXPECTATIONS)}.` })
      }
      const compiled = this.#stream(written.stream ?? stream, written.stream || !stream ? path : [])
      if (!compiled) return []
      const scenario = { now, ...written, principals: { ...principals, ...written.principals } }
      this.#moves(scenario, compiled, path)
      const line = (step?: number): number =>
        this.report.locate(step === undefined ? path : [...path, 'steps', step]).position?.line ?? 1
      return [{ scenario, stream: compiled, line }]
    })
  }

  #require(what: string, name: string, known: readonly string[], path: Path, code: Code = 'bad-value'): void {
    if (known.includes(name)) return
    const message = `${quoted(name)} is not ${what}.${didYouMean(name, known)}`
    this.report.add(code, path, { message, fix: `Use one of ${listed([...new Set(known)])}.` })
  }

  #stream(name: string | undefined, path: Path): Stream | undefined {
    const streams = Object.keys(this.policy.document.streams)
    if (name !== undefined) this.#require('a stream', name, streams, [...path, 'stream'])
    else if (streams.length !== 1) {
      const message = `The policy has ${streams.length} streams, and this scenario names none.`
      this.report.add('missing-key', path, { message, fix: `Add \`stream\`: one of ${listed(streams)}.` })
      return undefined
    }
    return this.policy.stream(name ?? streams[0] ?? '')
  }

  #principals(principals: Principals, path: Path): void {
    const known = rolesOf(this.policy)
    for (const [id, { roles }] of Object.entries(principals)) {
      const at = [...path, 'principals', id]
      if (!roles) this.#require('a role, so it needs `roles`', id, known, at, 'unknown-role')
      for (const role of roles ?? []) this.#require('a role', role, known, [...at, 'roles'], 'unknown-role')
    }
  }

  #moves(scenario: Scenario, stream: Stream, path: Path): void {
    const actions = Object.keys(stream.document.contracts)
    const known: Known = {
      principals: [...Object.keys(scenario.principals ?? {}), ...rolesOf(this.policy)],
      actions,
      steps: [...actions],
      runs: opensItself(scenario) ? [] : [FIRST_RUN],
    }
    this.#people(scenario.participants, known, [...path, 'participants'])
    for (const [index, move] of scenario.steps.entries()) this.#move(move, known, [...path, 'steps', index])
  }

  #people(ids: string | readonly string[] | undefined, { principals }: Known, path: Path): void {
    for (const id of [ids ?? []].flat()) this.#require('a principal or a role', id, principals, path)
  }

  #move(move: Move, known: Known, path: Path): void {
    const target = targetOf(move)
    if (target) this.#require("an action or an earlier step's id", target.name, known.steps, [...path, target.verb])
    if ('as' in move) this.#people(move.as, known, [...path, 'as'])
    if ('to' in move) this.#people(move.to, known, [...path, 'to'])
    if ('participants' in move) this.#people(move.participants, known, [...path, 'participants'])
    if ('run' in move && move.run) this.#require('a run opened earlier', move.run, known.runs, [...path, 'run'])
    if ('parent' in move && move.parent)
      this.#require('a run opened earlier', move.parent, known.runs, [...path, 'parent'])
    if ('open' in move) this.#declare(move.open, known.runs, [...path, 'open'])
    if ('propose' in move && move.id) this.#declare(move.id, known.steps, [...path, 'id'])
    if ('propose' in move && contractName(known.actions, move.propose)) known.steps.push(move.propose)
    else if ('propose' in move && !move.rules?.includes('unknown-action')) {
      this.#require('an action of this stream', move.propose, known.actions, [...path, 'propose'], 'unknown-action')
    }
    const reports = ['result', 'error'].filter((key) => key in move).length
    if (reports > 1 || ('report' in move && reports === 0)) {
      const message = 'A step is reported with either `result` or `error`.'
      this.report.add('bad-value', path, { message, fix: 'Give exactly one of them.' })
    }
  }

  #declare(name: string, taken: string[], path: Path): void {
    if (taken.includes(name)) {
      this.report.add('duplicate-id', path, { message: `${quoted(name)} is taken.`, fix: 'Choose another name.' })
    }
    taken.push(name)
  }
}
