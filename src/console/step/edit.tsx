import type { Json } from '../../base/json'
import { parseJson } from '../../base/json'
import type { Problem } from '../../base/problem'
import type { Form as Values } from '../context'
import { stepPath } from '../paths'
import { Changes, changesBetween } from '../ui/changes'
import { Comment, Field, Form, Refusal, TextArea } from '../ui/form'
import { visibleJson } from '../ui/hidden'
import { Heading } from '../ui/parts'
import { fieldsOf, type SchemaField, valueIn } from '../ui/schema-fields'
import { rowsFor, SchemaForm } from '../ui/schema-form'
import { Value } from '../ui/text'
import { titled } from '../ui/words'
import { shownRules } from './answer'
import type { LoadedStep } from './load'
import { Why } from './request'

// An edit goes between fields, JSON and its review. Each form carries the args so far, and its button says where next.

export interface Draft {
  readonly as: 'fields' | 'json' | 'review'
  readonly args: Json
  readonly comment?: string | undefined
}

const fieldsFor = ({ schemas }: LoadedStep, args: Json): SchemaField => fieldsOf(schemas?.args ?? true, args)

/** What the form showed before anything was typed into it. */
export const draftIn = ({ step }: LoadedStep, { json, draft, comment }: Values): Draft => ({
  as: json === undefined ? 'fields' : 'json',
  args: draft ? parseJson(draft) : (step.args ?? {}),
  comment,
})

export const editedArgs = (loaded: LoadedStep, { as, args }: Draft, form: Values): Json =>
  as === 'json' ? parseJson(form.json ?? '') : (valueIn(fieldsFor(loaded, args), form) ?? {})

const Next = ({ go, look, children }: { go: Draft['as'] | 'approve'; look?: string; children: string }) => (
  <button type="submit" name="next" value={go} class={look}>
    {children}
  </button>
)

function Review({ before, after }: { before: Json; after: Json }) {
  return (
    <>
      <h2 class="label">What you changed</h2>
      <Changes before={before} after={after} />
      <h2 class="label">What will run</h2>
      <div class="exact">
        <Value value={after} />
      </div>
    </>
  )
}

export function EditPage({ draft, problem, ...loaded }: LoadedStep & { draft: Draft; problem?: Problem }) {
  const { step } = loaded
  const { as, args, comment } = draft
  const before = step.args ?? {}
  const isChanged = changesBetween(before, args).length > 0
  const json = visibleJson(args)
  const hidden = { ...shownRules(step), ...(isChanged && as !== 'json' && { draft: JSON.stringify(args) }) }
  return (
    <div class="stack wide narrow">
      <Heading
        title={`${as === 'review' ? 'Review your edit' : 'Edit'}: ${titled(step.action)}`}
        above={{ href: stepPath(step), label: 'Back to the request' }}
      >
        Your version replaces the request and counts as approved by you. The guard checks it in full, and may deny it.
      </Heading>
      <Form action={stepPath(step, 'edit')} class="card stack" hidden={hidden}>
        <Refusal problem={problem} />
        <Why step={step} />
        {as === 'fields' && <SchemaForm field={fieldsFor(loaded, args)} whole="Arguments" />}
        {as === 'json' && (
          <Field label="Arguments, as JSON">
            <TextArea name="json" value={json} rows={rowsFor(json) + 2} />
          </Field>
        )}
        {as === 'review' && <Review before={before} after={args} />}
        <Comment value={comment} hint="The agent reads it." />
        <div class="row">
          {as !== 'review' && (
            <Next go="review" look="primary">
              Review the edit
            </Next>
          )}
          {as === 'fields' && <Next go="json">Add or remove fields</Next>}
          {as !== 'fields' && <Next go="fields">{as === 'json' ? 'Edit field by field' : 'Change it'}</Next>}
          {/* Not where the last page's first button was, so that a double click cannot skip the review. */}
          {as === 'review' && isChanged && (
            <Next go="approve" look="primary">
              Approve my version
            </Next>
          )}
        </div>
      </Form>
    </div>
  )
}
