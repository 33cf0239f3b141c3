import { expect, test } from 'vitest'
import { checkPolicy } from '../../src/authoring/check'
import { DEMO_POLICY, PROPOSED_POLICY } from '../../src/cli/dev/demo-policy'

test('the demo policies pass every check, with no warning', () => {
  expect(checkPolicy(DEMO_POLICY).findings).toEqual([])
  expect(checkPolicy(PROPOSED_POLICY).findings).toEqual([])
})
