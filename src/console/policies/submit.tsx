import type { PolicyView } from '../../api/directory'
import { OBSERVING_POLICY, STARTER_POLICY } from '../../authoring/starter'
import type { Problem } from '../../base/problem'
import { pathTo, withQuery } from '../paths'
import { Field, Form, Refusal, Submit, TextArea, useTyped } from '../ui/form'
import { Card, Heading, LinkButton } from '../ui/parts'
import { Findings } from './findings'

type FindingList = PolicyView['findings']

export const STARTERS = new Map([
  ['refunds', { label: 'Refunds, with approvals', source: STARTER_POLICY }],
  ['observe', { label: 'Observe an agent first', source: OBSERVING_POLICY }],
])

const LEAST_ROWS = 26

/** The text never scrolls up or down by itself, so its numbers stay beside it. The script adds more as it grows. */
function Editor({ source, findings }: { source: string; findings: FindingList }) {
  const rows = Math.max(LEAST_ROWS, (useTyped('source', source) ?? '').split('\n').length + 1)
  const byLine = new Map(findings.toReversed().map((finding) => [finding.line, finding]))
  const numbers = Array.from({ length: rows }, (_, index) => {
    const { severity, message } = byLine.get(index + 1) ?? {}
    return severity ? (
      <li id={`line-${index + 1}`} class={severity === 'error' ? 'bad' : 'warn'} title={message} />
    ) : (
      <li />
    )
  })
  return (
    <Field label="Policy, in YAML or JSON">
      <div class="editor">
        <ol aria-hidden="true">{numbers}</ol>
        <TextArea name="source" value={source} rows={rows} />
      </div>
    </Field>
  )
}

export function SubmitPage({ source, problem }: { source: string; problem?: Problem }) {
  const findings = problem?.extra?.findings as FindingList | undefined
  const starters = [...STARTERS].map(([starter, { label }]) => (
    <LinkButton href={withQuery(pathTo('policies', 'new'), { starter })} label={label} />
  ))
  return (
    <>
      <Heading title="Submit a policy" above={{ href: pathTo('policies'), label: 'Policies' }}>
        It is checked and stored. Nothing changes until someone activates it.
      </Heading>
      {findings ? (
        <Card title="The policy was not stored">
          <Findings of={findings} source={source} linked />
        </Card>
      ) : (
        <Refusal problem={problem} />
      )}
      {!problem && (
        <div class="row">
          <span class="muted">Start from an example:</span> {starters}
        </div>
      )}
      <Form action={pathTo('policies', 'new')} class="card stack">
        <Editor source={source} findings={findings ?? []} />
        <Submit look="primary">Check and store</Submit>
      </Form>
    </>
  )
}
