import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml'
import { isInexact, isLongerThan, isObject, type Json } from '../../base/json'
import { LIMITS } from '../../base/limits'
import type { Code } from './codes'
import type { Path, Position, Report } from './report'
import { quoted } from './suggest'
import { QUOTE_IT, type Syntax } from './syntax'

const CORE_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq)$/

/** A value with its extent once aliases are written out. */
interface Sized {
  readonly value: Json
  readonly size: number
  readonly depth: number
}

/** Stands in for a value that has been reported, so that nothing more is said of it. */
export const UNREADABLE: Json = Object.freeze({})
const NOTHING: Sized = { value: UNREADABLE, size: 1, depth: 0 }

/** Turns the tree into the JSON value that its author meant, or says why it cannot, and remembers where things are. */
export class ValueReader {
  readonly value: Json
  readonly #anchors = new Map<string, Sized | 'open'>()
  readonly #offsets = new Map<Json, Map<string, number>>()
  readonly #itemOffsets = new Map<Json, number[]>()
  readonly #start: number
  readonly #syntax: Omit<Syntax, 'root'>
  #aliased = 0

  // The tree is not kept: it is many times the size of the value.
  constructor(
    { root, ...syntax }: Syntax,
    private readonly report: Report,
  ) {
    this.#syntax = syntax
    this.#start = root.range[0]
    this.value = this.#read(root, []).value
    if (!report.failed && isLongerThan(JSON.stringify(this.value), LIMITS.rowBytes)) {
      const message = `As JSON, the file is over ${LIMITS.rowBytes} bytes.`
      this.value = this.#refuse('too-large', root, [], message, 'Use fewer or smaller aliases.').value
    }
  }

  /** The place of the path's last key, or of the nearest one that exists. */
  position(path: Path): Position {
    let offset = this.#start
    let value = this.value
    for (const key of path) {
      const found = this.#offsets.get(value)?.get(String(key)) ?? this.#itemOffsets.get(value)?.[Number(key)]
      if (found === undefined) break
      offset = found
      value = (value as Record<string, Json>)[key] ?? null
    }
    return this.#syntax.position(offset)
  }

  #refuse(code: Code, node: ParsedNode, path: Path, message: string, fix: string): Sized {
    this.report.add(code, path, { message, fix, position: this.#syntax.position(node.range[0]) })
    return NOTHING
  }

  #read(node: ParsedNode, path: Path): Sized {
    if (isAlias(node)) return this.#alias(node, node.source, path)
    if (node.tag && !CORE_TAG.test(node.tag)) {
      const message = `YAML reads ${quoted(node.tag.replace('tag:yaml.org,2002:', '!!'))} as a tag and drops it from the value.`
      return this.#refuse('unknown-tag', node, path, message, QUOTE_IT)
    }
    if (!isScalar(node) && path.length >= LIMITS.jsonDepth) return this.#tooDeep(node, path)
    if (node.anchor) this.#anchors.set(node.anchor, 'open')
    const read = isMap(node)
      ? this.#map(node, path)
      : isSeq(node)
        ? this.#list(node.items, path)
        : this.#scalar(node, path)
    if (node.anchor) this.#anchors.set(node.anchor, read)
    return read
  }

  #tooDeep(node: ParsedNode, path: Path): Sized {
    const message = `The file is nested past the depth limit of ${LIMITS.jsonDepth}.`
    return this.#refuse('too-deep', node, path, message, 'Flatten it; a schema can use `$defs` and `$ref`.')
  }

  #alias(node: ParsedNode, name: string, path: Path): Sized {
    const target = this.#anchors.get(name)
    if (target === undefined || target === 'open') {
      const cause = target ? 'is inside its own anchor, so it never ends' : 'has no anchor before it'
      const fix = `Define ${quoted(`&${name}`)} earlier and elsewhere, or quote the value if it is text.`
      return this.#refuse('bad-alias', node, path, `The alias ${quoted(`*${name}`)} ${cause}.`, fix)
    }
    if (path.length + target.depth > LIMITS.jsonDepth) return this.#tooDeep(node, path)
    if (this.#aliased > LIMITS.rowBytes) return NOTHING
    this.#aliased += target.size
    if (this.#aliased <= LIMITS.rowBytes) return target
    const message = `Written out, the aliases are over ${LIMITS.rowBytes} bytes.`
    return this.#refuse('too-large', node, path, message, 'Use fewer or smaller aliases.')
  }

  #list(nodes: readonly ParsedNode[], path: Path): Sized {
    const items = nodes.map((node, index) => this.#read(node, [...path, index]))
    const value = items.map((item) => item.value)
    this.#itemOffsets.set(
      value,
      nodes.map((node) => node.range[0]),
    )
    return enclose(value, items)
  }

  #map(node: YAMLMap.Parsed, path: Path): Sized {
    const offsets = new Map<string, number>()
    const value: Record<string, Json> = {}
    const parts: Sized[] = []
    const merged: Json[] = []
    for (const { key, value: member } of node.items) {
      const name = this.#key(key, path)
      if (name === undefined) continue
      if (!member) {
        const message = `${quoted(name)} has no value. Inside { }, a comma ends the value before it.`
        this.#refuse('split-value', key, path, message, 'Quote the value that holds the comma, or write `key: value`.')
      } else if (name === '<<' && isScalar(key) && key.type === 'PLAIN') {
        const read = this.#read(member, path)
        const maps = Array.isArray(read.value) ? read.value : [read.value]
        if (maps.every(isObject)) for (const map of maps) merged.push(map)
        else this.#refuse('bad-alias', member, path, '`<<` merges only maps.', 'Give it the alias of a map.')
        parts.push({ ...read, depth: read.depth - (Array.isArray(read.value) ? 2 : 1) })
      } else if (offsets.has(name)) {
        const message = `${quoted(name)} is also set on line ${this.#syntax.position(offsets.get(name) ?? 0).line}.`
        this.#refuse('duplicate-key', key, [...path, name], message, 'Join the two, or remove one.')
        this.#read(member, [...path, name])
      } else {
        const read = this.#read(member, [...path, name])
        offsets.set(name, key.range[0])
        value[name] = read.value
        parts.push({ ...read, size: read.size + name.length })
      }
    }
    for (const map of merged) {
      for (const [name, offset] of this.#offsets.get(map) ?? []) {
        if (offsets.has(name)) continue
        offsets.set(name, offset)
        value[name] = (map as Record<string, Json>)[name] ?? null
      }
    }
    if (offsets.size > 0) this.#offsets.set(value, offsets)
    return enclose(value, parts)
  }

  /** A key is the text that was written, so `1.0` and `null` name what they spell. */
  #key(node: ParsedNode, path: Path): string | undefined {
    const text = isScalar(node) && !node.tag && typeof node.value !== 'string'
    const name = text ? node.source : this.#read(node, path).value
    if (name === '__proto__') {
      this.#refuse('reserved-key', node, [...path, name], '`__proto__` cannot be a key.', 'Choose another name.')
    } else if (typeof name === 'string') return name
    else if (name !== UNREADABLE) {
      this.#refuse('syntax', node, path, 'A key must be text. YAML reads an unquoted {{ }} as a map.', QUOTE_IT)
    }
    return undefined
  }

  #scalar(node: Scalar.Parsed, path: Path): Sized {
    const { source } = node
    const value = node.value as Json
    if (typeof value === 'number') {
      if (!Number.isFinite(value) || isInexact(source)) {
        const message = `${quoted(source)} is not a finite number that JSON holds exactly.`
        return this.#refuse('bad-number', node, path, message, 'Use a smaller number, or quote it if it is an id.')
      }
      if (/^[+-]?0[\dxo]/.test(source)) {
        const message = `${quoted(source)} is read as the number ${value}.`
        this.#refuse('ambiguous-number', node, path, message, `Write ${value}, or quote it if it is text.`)
      }
    }
    if (typeof value === 'string' && !value.isWellFormed()) {
      const fix = 'Write the character itself, or both halves of its escape.'
      return this.#refuse('bad-text', node, path, 'The text holds half of a surrogate pair.', fix)
    }
    if (typeof value === 'string' && node.type === 'PLAIN' && this.#isCut(node, value)) {
      const message = `YAML reads " #" as the start of a comment, so the value ends at ${quoted(value.slice(-40))}.`
      this.#refuse('cut-by-comment', node, path, message, `${QUOTE_IT} If it is a comment, put a space after the #.`)
    }
    return { value, size: source.length + 2, depth: 0 }
  }

  /** `ticket #12` and `'a # b'` are seldom comments; `text # note` is. */
  #isCut({ range: [, end] }: Scalar.Parsed, value: string): boolean {
    const after = this.#syntax.text.slice(end, end + 3)
    return /^ #[^\s#]/.test(after) || (after.startsWith(' #') && /[\s([]['"]/.test(value) && hasOpenQuote(value))
  }
}

const hasOpenQuote = (text: string): boolean => /['"]/.test(text.replace(/'[^']*'|"[^"]*"/g, ''))

const enclose = (value: Json, parts: readonly Sized[]): Sized => ({
  value,
  size: parts.reduce((sum, { size }) => sum + size, 2),
  depth: 1 + parts.reduce((deepest, { depth }) => Math.max(deepest, depth), 0),
})
