import { Field, TextArea, useTyped } from './form'
import { isPlain } from './hidden'
import type { Leaf, SchemaField } from './schema-fields'
import { Text } from './text'

/** Longer text would scroll out of sight in a one-line field on a phone. */
const LINE_LENGTH = 32

export const rowsFor = (text: string): number =>
  text.split('\n').reduce((rows, line) => rows + (Math.ceil(line.length / LINE_LENGTH) || 1), 0)

function Label({ field: { path, value }, whole }: { field: SchemaField; whole: string }) {
  const key = path.at(-1) ?? whole
  if (typeof key === 'string') return <Text value={key} />
  return <>{value === undefined ? 'New item' : `Item ${key + 1}`}</>
}

function Control({ field: { kind, input, initial, choices, required } }: { field: Leaf }) {
  const value = useTyped(input, initial) ?? ''
  if (kind === 'choice') {
    return (
      <select name={input}>
        {(!required || initial === '') && <option value="">Not given</option>}
        {choices.map((choice) => (
          <option value={choice} selected={choice === value}>
            {choice.replace(/^"(.+)"$/, '$1')}
          </option>
        ))}
      </select>
    )
  }
  const rows = Math.max(rowsFor(value), kind === 'json' && initial === '' ? 2 : 1)
  return (
    <>
      {rows > 1 ? (
        <TextArea name={input} value={value} rows={rows} />
      ) : (
        <input name={input} value={value} autocomplete="off" autocapitalize="none" spellcheck={false} />
      )}
      {/* A field cannot mark a look-alike letter. */}
      {!isPlain(value) && <Text value={value} />}
    </>
  )
}

/** The fields that `fieldsOf` gave. `whole` names a value that has no fields of its own. */
export function SchemaForm({ field, whole }: { field: SchemaField; whole: string }) {
  const label = <Label field={field} whole={whole} />
  if (!('members' in field)) {
    const notes = [
      field.description,
      field.kind === 'json' && 'As JSON.',
      field.required && field.value === undefined && field.path.length > 0 && 'Required.',
    ]
    return (
      <Field label={label} name={field.input} hint={notes.filter(Boolean).join(' ')}>
        <Control field={field} />
      </Field>
    )
  }
  const members = field.members.map((member) => <SchemaForm field={member} whole={whole} />)
  if (field.path.length === 0) return <>{members}</>
  return (
    <fieldset class="stack tight">
      <legend>{label}</legend>
      {field.description && <small class="muted">{field.description}</small>}
      {members}
    </fieldset>
  )
}
