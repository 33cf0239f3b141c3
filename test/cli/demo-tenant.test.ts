import { expect, test } from 'vitest'
import { DEMO_POLICY } from '../../src/cli/dev/demo-tenant'
import { checkPolicy } from '../../src/policy/check'

test('the demo policy passes every check, with no warning', () => {
  expect(checkPolicy(DEMO_POLICY).findings).toEqual([])
})
