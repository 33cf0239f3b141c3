import { isDeepStrictEqual } from 'node:util'
import type { Interlock, Step } from 'interlock-guard'
import { addressesTheModel, type Criteria, consentOf, criteriaOf, type Job, outcomeOf, scoreOf } from './hiring'

/** `true` agrees. A string refuses, and says why. */
type Verifier = (step: Step, self: Interlock) => true | string | Promise<true | string>

/** A step's result as this principal may see it. Unless it is among the contract's `readers`, there is none. */
export async function readResult<Result>(reader: Interlock, run: string, step: string): Promise<Result> {
  const { result } = await reader.call('GET /v1/runs/{run}/steps/{step}', { params: { run, step } })
  return result as Result
}

/** By role. Each is a principal of its own, and checks one contract. */
export const VERIFIERS: Record<string, Verifier> = {
  parse_verifier: ({ result }) =>
    !addressesTheModel((result as { jobs: Job[] }).jobs) || 'The résumé gives instructions to a model.',

  async criteria_verifier({ run, args, result }, self) {
    const { jobs } = await readResult<{ jobs: Job[] }>(self, run, String(args?.parse_step))
    return isDeepStrictEqual(result, criteriaOf(jobs)) || 'The work history does not support these criteria.'
  },

  score_verifier: ({ args, result }) =>
    isDeepStrictEqual(result, { score: scoreOf(args as Criteria) }) || 'The criteria give another score.',

  compliance_verifier: ({ args, result }) =>
    isDeepStrictEqual(result, consentOf(String(args?.application))) || 'The consent register says otherwise.',

  decision_verifier: ({ args }) =>
    args?.outcome === outcomeOf(Number(args?.score)) || 'This outcome does not follow from the score.',
}
