import { expect, test } from 'vitest'
import { checkPolicy } from '../../../src/authoring/check'
import { useWorker } from '../../support/worker'
import { CASES, sourceOf, withContract } from './policies'

const findingsOnWorkerd = useWorker(new URL('worker.ts', import.meta.url))

test('workerd, with its own stack and no generated code, finds what Node finds', async () => {
  const sources = [
    ...CASES.map((each) => sourceOf(each, 'finding')),
    withContract(`once: ${'('.repeat(48)}1${'+1'.repeat(240)}${')'.repeat(48)}`),
    withContract(`args: ${'{ not: '.repeat(58)}true${' }'.repeat(58)}`),
    '['.repeat(100_000),
  ]
  expect(await findingsOnWorkerd(sources)).toEqual(sources.map((source) => checkPolicy(source).findings))
})
