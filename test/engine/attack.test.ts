import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Attack, CHANNELS } from '../../scripts/attack/attack'
import { checkPolicy } from '../../src/authoring/check'
import { Policy } from '../../src/policy/compile'

const SOURCE = readFileSync('scripts/attack/policy.yaml', 'utf8')
const policyOf = (source) => new Policy(checkPolicy(source).document)
const policy = policyOf(SOURCE)

function firstBreach(under, seeds, overlooked?) {
  for (let seed = 0; seed < seeds; seed++) {
    const { breach } = new Attack(under, seed, overlooked).play()
    if (breach) return `Seed ${seed}: ${breach}`
  }
  return undefined
}

test('generated attacks find no breach', () => expect(firstBreach(policy, 150)).toBeUndefined())

test.each(CHANNELS)('they find one if the guard overlooks the channel %s', (channel) => {
  expect(firstBreach(policy, 300, channel)).toContain(channel)
})

test.each([
  ['people: "[args.to, args.cc]"', 'people: args.to', 'chose the recipient'],
  [', said: links(args.body)', '', 'link went out'],
  ['sends_to: "[args.to, args.cc]"', '', 'could reach'],
  ['wipe: {', 'wipe: { origins: {},', 'wiped'],
])('they find one if %s becomes "%s"', (before, after, breach) => {
  expect(firstBreach(policyOf(SOURCE.replace(before, after)), 300)).toContain(breach)
})
