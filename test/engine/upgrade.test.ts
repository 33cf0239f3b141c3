import { expect, test } from 'vitest'
import { upgradeRun, upgradeStep } from '../../src/engine/state/upgrade'

const common = { id: 'step_1', action: 'pay', args: { id: 7 }, salt: 's', argsHash: 'a', receipts: ['r'], updatedAt: 1 }
const holds = [{ account: 'ledger/once/pay/all/k/', amount: '1' }]
const consent = {
  asked: ['large'],
  approvals: ['dana'],
  verifier: 'checker',
  credentials: [{ principal: 'dana', key: 'key_1', at: 1 }],
  grant: { id: 'grant_1' },
  exceeded: ['cap'],
}

test('a released step that waits keeps its consent and its reservations, and has no execution', () => {
  const step = upgradeStep({ ...common, ...consent, status: 'allowed', expiresAt: 9, holds })
  expect(step).toEqual({ ...common, status: 'allowed', expiresAt: 9, consent, reservations: holds })
})

test('a released step that ran loses no field, and is not upgraded twice', () => {
  const ran = {
    ...common,
    status: 'violated',
    claimant: 'bank',
    claimedSeq: 0,
    finishedSeq: 4,
    spentAt: 2,
    returned: holds,
  }
  const reported = { result: null, content: ['text'], error: 'No.', late: { result: 1 } }
  const offer = { action: 'refund', args: {}, until: 9 }
  const undone = {
    rollback: offer,
    rollbackFailed: true,
    undoneBy: 'step_2',
    alsoUndoneBy: ['step_3'],
    rollbackOwed: true,
  }
  const step = upgradeStep({ ...ran, ...consent, ...reported, ...undone, resultHash: 'h', heardSeq: 3, outlined: true })
  expect(step).toEqual({
    ...ran,
    consent,
    recovered: true,
    presumedFinishSeq: 3,
    outcome: { ...reported, hash: 'h' },
    rollback: { offer, invalid: true, steps: ['step_2', 'step_3'], ordered: true },
  })
  expect(upgradeStep(step)).toBe(step)
})

test.each([
  [{ transition: null }, []],
  [{ transition: 'step_1' }, ['step_1']],
  [{ transition: 'step_1', moreTransitions: ['step_2'] }, ['step_1', 'step_2']],
])('a run stored with %j lists the steps that change its phase', (stored, phaseSteps) => {
  const run = upgradeRun({ id: 'run_1', status: 'paused', steps: 4, ...stored })
  expect(run).toMatchObject({ id: 'run_1', status: 'paused', steps: 4, phaseSteps, incomplete: [], calling: 0 })
  expect(run).not.toHaveProperty('transition')
  expect(upgradeRun(run)).toBe(run)
})
