import { Document, isMap, isPair, isScalar, isSeq, type ScalarTag, visit } from 'yaml'
import { hiddenCharacters } from '../../base/hidden'
import { printable } from '../check/report'

const HIDDEN = hiddenCharacters('\n')

/** A reviewer must see all of a tool's text, so what is invisible is quoted and escaped. */
const ESCAPED: ScalarTag = {
  tag: 'tag:yaml.org,2002:str',
  default: true,
  identify: (value) => typeof value === 'string' && (value.search(HIDDEN) >= 0 || /^\s|^<<$/.test(value)),
  resolve: (text) => text,
  stringify: ({ value }) =>
    JSON.stringify(value).replace(HIDDEN, (char) => `\\U${char.codePointAt(0)?.toString(16).padStart(8, '0')}`),
}

/** A contract, and what its reader should know of it. */
export interface Drafted {
  readonly contract: object
  readonly notes: readonly string[]
}

/** A policy of one stream, as commented YAML. */
export function render(heading: readonly string[], stream: string, contracts: ReadonlyMap<string, Drafted>): string {
  const settings = { openers: ['app'], actors: ['agent'], approvers: { role: 'approver' }, flow: { else: 'ask' } }
  const written = Object.fromEntries(Array.from(contracts, ([action, { contract }]) => [action, contract]))
  const document = new Document(
    { version: 1, roles: ['app', 'agent', 'approver'], streams: { [stream]: { ...settings, contracts: written } } },
    { aliasDuplicateObjects: false, customTags: (tags) => [ESCAPED, ...tags] },
  )
  // Short lists and maps take one line.
  visit(document, {
    Collection(_, node) {
      const values = node.items.map((item) => (isPair(item) ? item.value : item))
      const isFlat = values.every((value) => isScalar(value) || isList(value))
      if (isFlat && !node.has('effect') && /^[^\\]{0,100}$/.test(JSON.stringify(node))) node.flow = true
    },
  })
  document.commentBefore = comment(heading)
  const map = document.getIn(['streams', stream, 'contracts'])
  for (const [index, { key }] of (isMap(map) ? map.items : []).entries()) {
    if (!isScalar(key)) continue
    key.spaceBefore = index > 0
    key.commentBefore = comment(contracts.get(String(key.value))?.notes ?? [])
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true })
}

const isList = (node: unknown): boolean => isSeq(node) && node.items.every(isScalar)

/** A tool's text cannot end the comment that quotes it. */
const comment = (lines: readonly string[]): string => lines.map((line) => ` ${printable(line)}`).join('\n')
