import { identifierOf, type Node, nodesOf } from '../../policy/cel/syntax'
import { asHost } from '../../policy/hosts'
import { callOf, type Parsed, textOf } from './reads'
import type { Site } from './sites'
import { quoted } from './suggest'
import type { StreamView } from './view'

/** A text that is compared with what `hosts` gives, and is not in the form that it gives. */
export function checkHosts({ report }: StreamView, { path }: Site, { root, calls }: Parsed): void {
  if (!calls.some(({ name }) => name === 'hosts')) return
  for (const [text, isWhole] of comparedTexts(root)) {
    const host = asHost(text)
    if (isWhole ? text === host : !/[A-Z*/@\s]|[^ -~]/.test(text)) continue
    report.add('impossible-host', path, {
      message: `\`hosts\` gives bare host names in lower-case ASCII, so none can match ${quoted(text)}.`,
      fix: text.includes('*')
        ? `For its subdomains, write \`host.endsWith('.${host}')\`.`
        : `Write ${quoted(!isWhole && text.startsWith('.') ? `.${host}` : host)}.`,
    })
  }
}

function* comparedTexts(root: Node): Generator<[text: string, isWhole: boolean]> {
  const nodes = nodesOf(root)
  /** What `cel.bind` names, and the list that each use of a loop's variable comes from. */
  const [bound, ranges] = [new Map<string, Node | undefined>(), new Map<Node, Node | undefined>()]
  const resolved = (node: Node | undefined): Node | undefined => bound.get(identifierOf(node) ?? '') ?? node
  const isHosts = (node: Node | undefined): boolean => {
    const value = resolved(node)
    return value !== undefined && callOf(value)?.name === 'hosts'
  }
  const isHost = (node: Node | undefined): boolean => {
    const call = node && callOf(node)
    if (call?.name === '_[_]') return isHosts(call.args[0])
    return node !== undefined && isHosts(ranges.get(node))
  }
  const textsOf = (node: Node | undefined): string[] => {
    const value = (node && ranges.get(node)) ?? resolved(node)
    const members = value?.exprKind.case === 'listExpr' ? value.exprKind.value.elements : [value]
    return members.flatMap((member) => textOf(member) ?? [])
  }

  for (const {
    exprKind: { case: kind, value },
  } of nodes) {
    if (kind !== 'comprehensionExpr' || !value.loopStep) continue
    if (value.iterVar === '@unused') bound.set(value.accuVar, value.accuInit)
    const uses = nodesOf(value.loopStep).filter((node) => identifierOf(node) === value.iterVar)
    for (const use of uses) ranges.set(use, resolved(value.iterRange))
  }
  for (const {
    name,
    args: [left, right],
  } of nodes.flatMap((node) => callOf(node) ?? [])) {
    const isWhole = ['_==_', '_!=_', '@in'].includes(name)
    if (!isWhole && !['endsWith', 'startsWith', 'contains'].includes(name)) continue
    const other =
      isHost(left) || isHosts(left) ? right : isWhole && (isHost(right) || isHosts(right)) ? left : undefined
    for (const text of textsOf(other)) yield [text, isWhole]
  }
}
