import * as abilities from './abilities'
import * as audit from './audit'
import * as changes from './changes'
import * as grants from './grants'
import * as identity from './identity'
import * as memory from './memory'
import * as policies from './policies'
import * as policyDiff from './policy-diff'
import * as proofs from './proofs'
import * as runs from './runs'
import * as steps from './steps'
import * as tenant from './tenant'

export * as ROOT_OPERATIONS from './root'

/** By the id that each has in the OpenAPI document. */
export const OPERATIONS = {
  ...tenant,
  ...identity,
  ...changes,
  ...policies,
  ...grants,
  ...runs,
  ...steps,
  ...memory,
  ...audit,
  ...proofs,
  ...abilities,
  ...policyDiff,
}
