import type { PolicyView } from '../../api/directory'
import { Status } from '../ui/parts'
import { Text } from '../ui/text'

interface Props {
  readonly of: PolicyView['findings']
  readonly source: string
  /** To their lines in the editor. */
  readonly linked?: boolean
}

export function Findings({ of, source, linked }: Props) {
  const lines = source.split(/\r?\n/)
  return (
    <ul class="list">
      {of.map(({ severity, code, path, line, message, fix }) => (
        <li class="stack tight">
          <div class="row">
            <Status of={severity} />
            <code>{code}</code>
            {line &&
              (linked ? <a href={`#line-${line}`}>line {line}</a> : <span class="muted small">line {line}</span>)}
          </div>
          <p>
            <Text value={fix ? `${message} ${fix}` : message} />
          </p>
          {line && (
            <code class="inset">
              <Text value={lines[line - 1]?.trim().slice(0, 200) ?? ''} />
            </code>
          )}
          <p class="muted small">
            <Text value={path} />
          </p>
        </li>
      ))}
    </ul>
  )
}
