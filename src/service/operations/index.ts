import type { ROUTES } from '../../api/routes'
import * as audit from './audit'
import * as grants from './grants'
import * as identity from './identity'
import * as inbox from './inbox'
import * as memory from './memory'
import * as oversight from './oversight'
import * as policies from './policies'
import * as proofs from './proofs'
import * as runs from './runs'
import * as steps from './steps'
import * as tenant from './tenant'

export * as ROOT_OPERATIONS from './root'

export const OPERATIONS = {
  ...tenant,
  ...identity,
  ...oversight,
  ...policies,
  ...grants,
  ...runs,
  ...steps,
  ...inbox,
  ...memory,
  ...audit,
  ...proofs,
} satisfies Record<keyof typeof ROUTES, unknown>
