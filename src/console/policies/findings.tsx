import type { PolicyView } from '../../api/directory'
import { Status } from '../ui/parts'
import { Text } from '../ui/text'

export const Findings = ({ of }: { of: PolicyView['findings'] }) => (
  <ul class="list">
    {of.map(({ severity, code, path, line, message, fix }) => (
      <li class="stack tight">
        <div class="row">
          <Status of={severity} />
          <code>{code}</code>
          {line && <span class="muted small">line {line}</span>}
        </div>
        <p>
          <Text value={fix ? `${message} ${fix}` : message} />
        </p>
        <p class="muted small">
          <Text value={path} />
        </p>
      </li>
    ))}
  </ul>
)
