import assert from 'node:assert/strict'
import { type CompletionReply, GuardError, type Step, type StepStatus } from 'interlock-guard'

type Reason = Step['reasons'][number]

const LONGEST_ARGS = 88

/** Narrates a script. Each `expect` prints what the guard really answered, and throws unless that was expected. */
export class Story {
  constructor(private readonly print: (line: string) => void) {}

  scene(title: string): void {
    this.print('')
    this.print(title)
  }

  say(text: string): void {
    this.#line('', text)
  }

  /** `rules` are all the reasons that the step must give. */
  expect(step: Step, status: StepStatus, ...rules: string[]): void {
    const args = JSON.stringify(step.args ?? {})
    const shown = args.length > LONGEST_ARGS ? `${args.slice(0, LONGEST_ARGS - 1)}…` : args
    this.#line(step.status, `${step.proposer}: ${step.action} ${args === '{}' ? '' : shown}`)
    this.#explain(step.reasons)
    if (step.error) this.say(`  ${step.error}`)
    assert.deepEqual({ status: step.status, rules: rulesOf(step.reasons) }, { status, rules })
  }

  expectDone(reply: CompletionReply): void {
    this.#completion(reply)
    assert.deepEqual({ verified: reply.verified, missing: reply.missing }, { verified: true, missing: [] })
  }

  expectNotDone(reply: CompletionReply, ...rules: string[]): void {
    this.#completion(reply)
    assert.deepEqual({ accepted: reply.accepted, rules: rulesOf(reply.missing) }, { accepted: false, rules })
  }

  /** For a call that the guard must turn away altogether. */
  async expectRefusal(attempt: string, call: Promise<unknown>, code: GuardError['code']): Promise<void> {
    const error = await call.then(
      () => assert.fail(`The guard did not refuse this: ${attempt}`),
      (error: unknown) => error,
    )
    if (!(error instanceof GuardError)) throw error
    this.#line('refused', attempt)
    this.#explain([{ rule: error.code, message: error.message }])
    assert.equal(error.code, code)
  }

  /** For anything else, such as what really happened at the bank. */
  expectThat(claim: string, actual: unknown, expected: unknown): void {
    assert.deepEqual({ [claim]: actual }, { [claim]: expected })
    this.#line('checked', claim)
  }

  #completion({ accepted, evidence, missing }: CompletionReply): void {
    if (accepted) this.#line('done', `The guard holds evidence for: ${rulesOf(evidence).join(', ')}.`)
    else this.#line('not done', 'The agent says that it has finished.')
    this.#explain(missing)
  }

  #explain(reasons: readonly Reason[]): void {
    for (const { rule, message } of reasons) this.say(`  ${rule}: ${message}`)
  }

  #line(outcome: string, text: string): void {
    this.print(`  ${outcome.padEnd(10)}${text}`.trimEnd())
  }
}

const rulesOf = (items: readonly { rule: string }[]): string[] => items.map(({ rule }) => rule)
