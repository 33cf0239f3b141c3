import { readdirSync, readFileSync } from 'node:fs'
import { builtinModules } from 'node:module'
import { posix } from 'node:path'
import { expect, test } from 'vitest'

/** Each part of `src` imports only from the rows above its own. Parts that share a row do not know each other. */
const ORDER = [
  ['base'],
  ['api'],
  ['policy'],
  ['authoring'],
  ['receipts'],
  ['engine'],
  ['platform.ts'],
  ['log'],
  ['directory'],
  ['connectors'],
  ['stream'],
  ['service'],
  ['jobs'],
  ['http', 'console', 'mcp'],
  ['worker.ts'],
  ['offline'],
  ['sdk'],
  ['cli'],
]
const PURE = ['base', 'api', 'policy', 'authoring', 'receipts', 'engine']
const IMPURE_IMPORT = /^(hono|@hono\/|cloudflare:|miniflare|wrangler|@modelcontextprotocol\/|node:(?!crypto$|buffer$))/
const IMPURE_GLOBAL =
  /\b(D1[A-Z]\w+|R2[A-Z]\w+|DurableObject\w*|SqlStorage)\b|(?<![\w.])(fetch\(|process\.env|scheduler\.)/

const rowOf = (part: string) => ORDER.findIndex((row) => row.includes(part))

/** The part of a path under `src`: its folder, or the file itself. An import leaves out `.ts`. */
function partOf(path: string) {
  const [first] = path.split('/')
  return rowOf(`${first}.ts`) < 0 ? first : `${first}.ts`
}

function faultsIn(path: string, source: string): string[] {
  const part = partOf(path)
  if (rowOf(part) < 0) return [`${part} is not in the order`]
  const code = source.replace(/^\s*(\/\/|\/?\*).*$/gm, '')
  const faults = Array.from(code.matchAll(/\b(?:from |import |import\()'([^']+)'/g)).flatMap(([, name]) => {
    if (!name.startsWith('.'))
      return PURE.includes(part) && (IMPURE_IMPORT.test(name) || builtinModules.includes(name))
        ? [`imports ${name}`]
        : []
    const target = partOf(posix.join(posix.dirname(path), name))
    const isAbove = rowOf(target) >= 0 && rowOf(target) < rowOf(part)
    // The service joins these two.
    const joins = part === 'stream' && target === 'directory'
    return target === part || (isAbove && !joins) ? [] : [`imports ${target}`]
  })
  const global = PURE.includes(part) && IMPURE_GLOBAL.exec(code)?.[0]
  return [...faults, ...(global ? [`uses ${global}`] : [])]
}

test('every folder imports only from those above it, and the pure ones do no I/O', () => {
  const src = new URL('../src/', import.meta.url)
  const files = readdirSync(src, { recursive: true, encoding: 'utf8' })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => /\.(tsx?|js)$/.test(path))
  expect(new Set(files.map(partOf))).toEqual(new Set(ORDER.flat()))
  const faults = files.flatMap((path) =>
    faultsIn(path, readFileSync(new URL(path, src), 'utf8')).map((fault) => `${path} ${fault}`),
  )
  expect(faults).toEqual([])
})

test.each([
  ['engine/a.ts', "import type { Archive } from '../log/archive'", 'imports log'],
  ['engine/steps/a.ts', "export { a } from '../../platform'", 'imports platform.ts'],
  ['platform.ts', "import './directory/schema'", 'imports directory'],
  ['http/a.ts', "await import('../mcp/gateway')", 'imports mcp'],
  ['mcp/a.ts', "import { a } from '../console/app'", 'imports console'],
  ['stream/a.ts', "import { a } from '../directory/log'", 'imports directory'],
  ['directory/a.ts', "import { a } from '../stream/host'", 'imports stream'],
  ['api/a.ts', "import { z } from '@hono/zod-openapi'", 'imports @hono/zod-openapi'],
  ['policy/a.ts', "import { readFileSync } from 'node:fs'", 'imports node:fs'],
  ['policy/a.ts', "import { readFileSync } from 'fs'", 'imports fs'],
  ['receipts/a.ts', 'const read = (bucket: R2Bucket) => null', 'uses R2Bucket'],
  ['base/a.ts', 'await fetch(url)', 'uses fetch('],
  ['utils/a.ts', '', 'utils is not in the order'],
])('%s may not hold: %s', (path, source, fault) => {
  expect(faultsIn(path, source)).toEqual([fault])
})
