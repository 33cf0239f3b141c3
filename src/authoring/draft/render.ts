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
  const policy = {
    version: 1,
    roles: ['app', 'agent', 'approver'],
    streams: { [stream]: { ...settings, contracts: written } },
  }
  return annotated(
    heading,
    policy,
    Array.from(contracts, ([action, { notes }]) => [['streams', stream, 'contracts', action], notes]),
  )
}

/** A comment to go above a key, or above an item of a list. */
export type Annotation = readonly [path: readonly (string | number)[], lines: readonly string[]]

export function annotated(heading: readonly string[], policy: object, annotations: readonly Annotation[]): string {
  const document = new Document(policy, { aliasDuplicateObjects: false, customTags: (tags) => [ESCAPED, ...tags] })
  // Short lists and maps take one line.
  visit(document, {
    Collection(_, node) {
      const values = node.items.map((item) => (isPair(item) ? item.value : item))
      const isFlat = values.every((value) => isScalar(value) || isList(value))
      if (isFlat && !node.has('effect') && /^[^\\]{0,100}$/.test(JSON.stringify(node))) node.flow = true
    },
  })
  document.commentBefore = comment(heading)
  for (const [path, lines] of annotations) {
    const [parent, last] = [document.getIn(path.slice(0, -1)), path.at(-1)]
    if (isMap(parent)) {
      const index = parent.items.findIndex(({ key }) => isScalar(key) && key.value === last)
      Object.assign(parent.items[index]?.key ?? {}, { spaceBefore: index > 0, commentBefore: comment(lines) })
    } else if (isSeq(parent)) Object.assign(parent.items[Number(last)] ?? {}, { commentBefore: comment(lines) })
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true })
}

const isList = (node: unknown): boolean => isSeq(node) && node.items.every(isScalar)

/** A tool's text cannot end the comment that quotes it. */
const comment = (lines: readonly string[]): string => lines.map((line) => ` ${printable(line)}`).join('\n')
