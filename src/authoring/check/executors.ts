import { isWildcard } from '../../base/action'
import { isObject } from '../../base/json'
import { messageOf } from '../../base/problem'
import { splitTemplate } from '../../policy/cel/syntax'
import { type HttpExecutor, RESERVED_HEADER } from '../../policy/format'
import type { SchemaObject } from '../../policy/schema-format'
import { urlVariables } from '../../policy/url-template'
import type { Code } from './codes'
import type { Path } from './report'
import { didYouMean, quoted } from './suggest'
import type { ContractView, StreamView } from './view'

type Add = (code: Code, at: Path, message: string, fix: string) => void

/** The call that the guard makes for a contract can be made, and as its author meant it. */
export function checkExecutor(stream: StreamView, { document: { executor, args }, path }: ContractView): void {
  if (typeof executor !== 'object' || 'role' in executor) return
  const [kind, { url, secret = '' }] = 'http' in executor ? ['http', executor.http] : ['mcp', executor.mcp]
  const add: Add = (code, at, message, fix) =>
    stream.report.add(code, [...path, 'executor', kind, ...at], { message, fix })
  checkSecret(stream, secret, add)
  if ('http' in executor) {
    checkTemplate(url, typeof args === 'object' ? args : {}, add)
    checkRequest(executor.http, add)
  } else if (/[{}]/.test(url)) {
    add('bad-template', ['url'], "An MCP server's URL is fixed.", 'Remove the braces.')
  }
}

function checkSecret({ openers, actors }: StreamView, secret: string, add: Add): void {
  const parts = splitTemplate(secret)
  if (!/^[\w-]*$/.test(parts.filter((_, index) => index % 2 === 0).join(''))) {
    const message = "Outside `{{ }}`, a secret's name has only letters, digits, _ and -."
    add('bad-template', ['secret'], message, 'Write it as in "shop-{{ input.customer }}".')
  }
  const opener = openers.find((role) => actors.has(role))
  if (opener && parts.length > 1) {
    const message = `The run's input chooses the secret, and the role ${quoted(opener)} both opens runs and proposes.`
    add('secret-by-actor', ['secret'], message, 'Set `openers` to the role of the application that knows the customer.')
  }
}

function checkTemplate(
  url: string,
  { properties = {}, required = [], additionalProperties }: SchemaObject,
  add: Add,
): void {
  let variables: ReturnType<typeof urlVariables>
  try {
    variables = urlVariables(url)
  } catch (error) {
    add(
      'bad-template',
      ['url'],
      messageOf(error),
      'Name args in the path or query, as in /repos/{owner}/issues{?state}.',
    )
    return
  }
  const known = Object.keys(properties)
  for (const { name, inPath } of variables) {
    const schema = known.includes(name) ? properties[name] : undefined
    const isUnlisted = additionalProperties === false || (inPath && known.length > 0 && !required.includes(name))
    if (schema === undefined && isUnlisted) {
      const message = `The URL names ${quoted(name)}, which \`args\` does not list.${didYouMean(name, known)}`
      add('unknown-field', ['url'], message, 'Add it to the schema, or correct the URL.')
    } else if (typeof schema === 'object' && schema.type === 'object') {
      add(
        'bad-template',
        ['url'],
        `${quoted(name)} is a map, which cannot stand in a URL.`,
        'Name its members as args.',
      )
    } else if (inPath && schema !== undefined && !required.includes(name)) {
      add(
        'optional-field',
        ['url'],
        `The URL's path needs ${quoted(name)}, which may be absent.`,
        'List it in `required`.',
      )
    }
  }
}

function checkRequest({ method, body, header, headers = {}, secret }: HttpExecutor, add: Add): void {
  if (method === 'GET' && body !== undefined)
    add('bad-template', ['body'], 'A GET has no body.', 'Name the args in the URL, as in {?q}, or change the method.')
  if (header !== undefined && (secret === undefined || RESERVED_HEADER.test(header))) {
    const message = secret
      ? `The header ${quoted(header)} cannot carry a secret.`
      : 'There is no `secret` to send in it.'
    add('unusable-header', ['header'], message, 'Give a `secret`, and a header such as X-Api-Key.')
  }
  const seen = new Set<string>()
  for (const [written, value] of Object.entries(headers)) {
    const name = written.toLowerCase()
    const refuse = (message: string, fix: string): void => add('bad-header', ['headers', written], message, fix)
    if (name === 'authorization' || name === header?.toLowerCase())
      refuse('A credential here would be shown to everyone who reads the policy.', 'Store it, and name it in `secret`.')
    else if (name !== 'content-type' && RESERVED_HEADER.test(name))
      refuse(`The guard sets ${quoted(written)} itself.`, 'Remove it.')
    else if (seen.has(name)) refuse(`${quoted(written)} is given twice.`, 'Keep one.')
    else if (/\{\{|\{\w+\}/.test(value))
      refuse('A header is fixed text, so this would be sent as it stands.', 'Put args in the URL or the body.')
    seen.add(name)
  }
}

/** What model APIs demand of a tool's name. */
export const TOOL_NAME = /^[\w-]{1,64}$/

/** Keywords that they refuse at the top of its schema. */
const TOP_LEVEL_REFUSED = ['oneOf', 'anyOf', 'allOf', 'enum', 'not']

/** Agents are offered contracts as tools, and a model API that refuses one tool refuses the whole request. */
export function checkAsTool({ report }: StreamView, { action, document: { args }, path, actors }: ContractView): void {
  if (actors.length === 0 || isWildcard(action)) return
  if (!TOOL_NAME.test(action)) {
    const message = `Model APIs refuse the tool name ${quoted(action)}.`
    report.add('unusable-tool', path, { message, fix: 'Use up to 64 letters, digits, _ and -, with `renamed_from`.' })
  }
  const keyword = TOP_LEVEL_REFUSED.find((each) => isObject(args) && each in args)
  if (keyword) {
    const message = `Model APIs refuse a tool whose schema has ${quoted(keyword)} at its top level.`
    report.add('unusable-tool', [...path, 'args', keyword], {
      message,
      fix: 'Move it under a property, or into `require`.',
    })
  }
}
