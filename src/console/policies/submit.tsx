import type { PolicyView } from '../../api/directory'
import type { Problem } from '../../base/problem'
import { pathTo } from '../paths'
import { Field, Form, Refusal, Submit, TextArea } from '../ui/form'
import { Card, Heading } from '../ui/parts'
import { Findings } from './findings'

export function SubmitPage({ source, problem }: { source: string | undefined; problem?: Problem }) {
  const findings = problem?.extra?.findings as PolicyView['findings'] | undefined
  return (
    <>
      <Heading title="Submit a policy" above={{ href: pathTo('policies'), label: 'Policies' }}>
        It is checked and stored. Nothing changes until someone activates it.
      </Heading>
      {findings ? (
        <Card title="The policy was not stored">
          <Findings of={findings} />
        </Card>
      ) : (
        <Refusal problem={problem} />
      )}
      <Form action={pathTo('policies', 'new')} class="card stack">
        <Field label="Policy, in YAML or JSON">
          <TextArea name="source" value={source} rows={26} />
        </Field>
        <Submit look="primary">Check and store</Submit>
      </Form>
    </>
  )
}
