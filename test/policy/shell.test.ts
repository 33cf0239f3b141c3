import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkPolicy } from '../../src/authoring/check'
import { testPolicy } from '../../src/offline/scenario'
import { Policy } from '../../src/policy/compile'
import { analyse } from '../../src/policy/shell/commands'
import { isUnder } from '../../src/policy/shell/paths'

const commands = (text: string) => analyse(text, '/w', '/h').commands

test.each([
  ['a | b && c; (d) || { e; }', 'a b c d e'],
  ['a $(b `c`) <(d) "$(e)"', 'c b d e a'],
  ['a \'$(b)\' "c; d" # e', 'a'],
  ["cat <<'E'\n$(a)\nE\ncat <<E\n$(b)\nE", 'cat b cat'],
  ["sudo -u x env A=1 sh -c 'a | /bin/b'", 'sudo env sh a b'],
  ['find . -exec a {} \\; | xargs -n 1 b', 'find a xargs b'],
  ["l''s; \\ls; $'\\x6cs'", 'ls ls ls'],
  ['python -m pytest; python x.py -m y; command -v rm', 'python pytest python command'],
])('%j runs %s', (text, names) => {
  expect(
    commands(text)
      .map(({ name }) => name)
      .join(' '),
  ).toBe(names)
})

test('gives args without quotes, the files that are written, and what only running would tell', () => {
  expect(commands('a "b c" d\\ e > out 2>&1 < in')).toMatchObject([
    { args: ['b c', 'd e'], writes: ['out'], dynamic: false, reads: ['/w/in'] },
  ])
  for (const text of ['$A', 'a $B', 'a > $C', 'a "', 'A=rm; $A x', 'a | xargs rm', 'a | sh'])
    expect(
      commands(text).some(({ dynamic }) => dynamic),
      text,
    ).toBe(true)
})

test.each([
  ['cd a && rm ../b ~/c', ['/w/b', '/h/c']],
  ['(cd /a); rm b', ['/w/b']],
  ['cd /a; rm b', ['/a/b', '/w/b']],
  ['if x; then D=/a; else D=b; fi; rm $D', ['/a', '/w/b']],
  ['rm $D/../../w/a', ['?/$D/?/?/w/a']],
  ['while x; do cd ..; done; rm w/a', ['?//w/a']],
])('%j deletes %j', (text, paths) => {
  expect(commands(text).flatMap(({ deletes }) => deletes)).toEqual(paths)
})

test.each([
  ['/w/a/../b', '/w/', true],
  ['/w', '/w', true],
  ['/a', '/', true],
  ['src/a', './src', true],
  ['C:\\w\\a', 'C:/w', true],
  ['/w/../a', '/w', false],
  ['/work', '/w', false],
  ['a', '/w', false],
  ['../a', '.', false],
  ['../../a', '..', false],
  ['~/a', '.', false],
  ['/w/a', '', false],
])('under(%j, %j) is %s', (path, folder, expected) => {
  expect(isUnder(path, folder)).toBe(expected)
})

test.each([
  ['nesting', `${'$('.repeat(5000)}a${')'.repeat(5000)}`],
  ['wrappers', `${'sudo '.repeat(50_000)}a`],
  ['built-in wrappers', `${'command '.repeat(50_000)}a`],
  ['length', 'a;'.repeat(100_000)],
  ['recursion', 'f() { f; f; }; f'],
  ['doubling', `A=aa; ${'A=$A$A; '.repeat(60)}$A`],
])('too much %s is an unknown command', (_, text) => {
  expect(commands(text).at(-1)).toMatchObject({ name: '', dynamic: true })
})

test('no text makes it throw, and none hides a command on the line before it', () => {
  const pieces = fc.constantFrom(
    ...'a rm cd sh -c eval xargs find -exec for in do done if then fi $A A= $( ) ( { } ` " \' \\ | && ; < > << ~ * ${ [[ ]] \n'.split(
      ' ',
    ),
    ' ',
  )
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      expect(commands(`rm /x\n${parts.join(' ')}`).flatMap(({ deletes }) => deletes)).toContain('/x')
    }),
    { seed: 1, numRuns: 1000 },
  )
})

test('the coding-agent preset is clean, and its scenarios pass and make every rule fail', () => {
  const read = (name: string) => readFileSync(`src/cli/presets/coding-agent/${name}`, 'utf8')
  const { document, findings } = checkPolicy(read('policy.yaml'), {})
  const results = testPolicy(new Policy(document), read('policy.test.yaml'))
  expect([findings, results.findings, results.scenarios.filter(({ passed }) => !passed)]).toEqual([[], [], []])
  expect(results.untested).toEqual([])
})
