import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { receiptFormat } from '../src/api/receipts'
import { ROOT_ROUTES, ROUTES } from '../src/api/routes'
import { PROBLEM_STATUS } from '../src/base/problem'
import { EVENT_TYPES } from '../src/engine/trajectory'
import { BUILT_IN_RULES, policyFormat } from '../src/policy/format'
import { DIRECTORY_RECEIPT_TYPES, RUN_RECEIPT_TYPES } from '../src/receipts/format'

const read = (path: string) => readFileSync(path, 'utf8')
const stream = policyFormat.shape.streams.valueType.shape
const routes = Object.values({ ...ROUTES, ...ROOT_ROUTES }).map(({ method, path }) => `${method} ${path}`)

test.each([
  ['api', [...routes, ...Object.keys(PROBLEM_STATUS)]],
  ['policy', [...Object.keys({ ...stream, ...stream.contracts.valueType.shape }), ...BUILT_IN_RULES]],
  ['receipts', [...Object.keys(receiptFormat.shape), ...RUN_RECEIPT_TYPES, ...DIRECTORY_RECEIPT_TYPES, ...EVENT_TYPES]],
])('docs/reference/%s.md names all that the code has', (page, names) => {
  const text = read(`docs/reference/${page}.md`)
  expect(names.filter((name) => !text.includes(`\`${name}\``))).toEqual([])
})

test('every link leads to a file, and to a heading that it has', () => {
  const under = (folder: string) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name))
  const files = ['README.md', 'CHANGELOG.md', 'clients/python/README.md', ...under('docs'), ...under('examples')]
  const pages = files.filter((path) => path.endsWith('.md'))
  const anchorsOf = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page
      return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : [`${page}: ${link}`]
    }),
  )
  expect(broken).toEqual([])
})
