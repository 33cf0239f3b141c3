import type { StepView } from '../../api/steps'
import type { Problem } from '../../base/problem'
import type { Form as Values } from '../context'
import { stepPath, withQuery } from '../paths'
import { Comment, Field, Form, Refusal, Submit, TextArea } from '../ui/form'
import { isPlain, visibleJson } from '../ui/hidden'
import { Heading, LinkButton } from '../ui/parts'
import { Text } from '../ui/text'
import { titled } from '../ui/words'
import { shownRules } from './actions'
import { type EditField, editFields } from './edited-args'
import { Why } from './request'

/** Longer text would scroll out of sight in a one-line field on a phone. */
const LINE_LENGTH = 32

const rowsFor = (text: string): number =>
  text.split('\n').reduce((rows, line) => rows + (Math.ceil(line.length / LINE_LENGTH) || 1), 0)

function ArgField({ field: { name, input, isText, initial }, values }: { field: EditField; values: Values }) {
  const value = values[input] ?? initial
  const rows = rowsFor(value)
  return (
    <Field label={<Text value={name} />} hint={isText || /^-?\d/.test(initial) ? undefined : 'As JSON.'}>
      {rows > 1 ? (
        <TextArea name={input} value={value} rows={rows} />
      ) : (
        <input name={input} value={value} autocomplete="off" autocapitalize="none" spellcheck={false} />
      )}
      {/* A field cannot mark a look-alike letter. */}
      {!isPlain(value) && <Text value={value} />}
    </Field>
  )
}

export function EditPage({ step, values, problem }: { step: StepView; values: Values; problem?: Problem }) {
  const { args = {} } = step
  const asJson = values.as === 'json'
  const json = values.json ?? visibleJson(args)
  return (
    <div class="stack wide narrow">
      <Heading title={`Edit: ${titled(step.action)}`} above={{ href: stepPath(step), label: 'Back to the request' }}>
        Your version replaces the request and counts as approved by you. The guard checks it in full, and may deny it.
      </Heading>
      <Form action={stepPath(step, 'edit')} class="card stack" hidden={{ ...shownRules(step), as: values.as ?? '' }}>
        <Refusal problem={problem} />
        <Why step={step} />
        {asJson ? (
          <Field label="Arguments, as JSON">
            <TextArea name="json" value={json} rows={rowsFor(json) + 2} />
          </Field>
        ) : (
          editFields(args).map((field) => <ArgField field={field} values={values} />)
        )}
        <Comment value={values.comment} />
        <div class="row">
          <Submit look="primary">Approve my version</Submit>
          <LinkButton
            href={withQuery(stepPath(step, 'edit'), { as: asJson ? undefined : 'json' })}
            label={asJson ? 'Edit field by field' : 'Add or remove fields'}
          />
        </div>
      </Form>
    </div>
  )
}
