import type { PropsWithChildren } from 'hono/jsx'
import { randomHex } from '../../base/hash'
import { LIMITS } from '../../base/limits'
import type { Problem } from '../../base/problem'
import { Text } from './text'
import { useViewer } from './viewer'

interface FormProps {
  readonly action: string
  readonly class?: string
  readonly hidden?: Readonly<Record<string, string>>
}

/** `csrf` ties the form to the session, and `nonce` becomes the idempotency key of what it does. */
export const Form = ({ action, hidden, children, class: style = 'stack' }: PropsWithChildren<FormProps>) => (
  <form method="post" action={action} class={style}>
    {Object.entries({ csrf: useViewer().formToken, nonce: randomHex(16), ...hidden }).map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
    {children}
  </form>
)

export const Field = ({ label, hint, children }: PropsWithChildren<{ label: unknown; hint?: string | undefined }>) => (
  // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
  <label class="field">
    <span>{label}</span>
    {children}
    {hint && <small>{hint}</small>}
  </label>
)

interface InputProps {
  readonly label: string
  readonly name: string
  readonly values?: Readonly<Record<string, string | undefined>>
  readonly hint?: string
  readonly required?: boolean
}

export const Input = ({ label, name, values, hint, required }: InputProps) => (
  <Field label={label} hint={hint}>
    <input name={name} value={values?.[name]} required={required} autocomplete="off" autocapitalize="none" />
  </Field>
)

export const Select = ({
  label,
  name,
  values,
  hint,
  options,
}: InputProps & { options: readonly (readonly [string, string])[] }) => (
  <Field label={label} hint={hint}>
    <select name={name}>
      {options.map(([value, text]) => (
        <option value={value} selected={value === values?.[name]}>
          {text}
        </option>
      ))}
    </select>
  </Field>
)

/** A browser drops a text area's first newline, so it is given one to drop. */
export const TextArea = ({ name, value = '', rows }: { name: string; value?: string | undefined; rows: number }) => (
  <textarea name={name} rows={rows} spellcheck={false} autocapitalize="none">{`\n${value}`}</textarea>
)

export const Checkbox = ({ name, values, children }: PropsWithChildren<Pick<InputProps, 'name' | 'values'>>) => (
  <label class="check">
    <input type="checkbox" name={name} checked={Boolean(values?.[name])} /> <span>{children}</span>
  </label>
)

export const Comment = ({ value, hint }: { value?: string | undefined; hint?: string }) => (
  <Field label="Comment (optional)" hint={hint}>
    <input name="comment" value={value} maxlength={LIMITS.messageLength} autocomplete="off" />
  </Field>
)

export const Submit = ({ look, children }: PropsWithChildren<{ look?: 'primary' | 'danger' }>) => (
  <button type="submit" class={look}>
    {children}
  </button>
)

/** A form that is one button. */
export const Action = ({ label, look, ...form }: FormProps & { label: string; look?: 'primary' }) => (
  <Form class="row" {...form}>
    <Submit look={look}>{label}</Submit>
  </Form>
)

/** For what cannot be taken back: the first press only says what will happen. */
export const Confirm = ({
  label,
  warning,
  children,
  ...form
}: PropsWithChildren<FormProps & { label: string; warning: string }>) => (
  <details class="confirm">
    <summary class="button">{label}…</summary>
    <Form {...form}>
      <p>{warning}</p>
      {children}
      <Submit look="danger">{label}</Submit>
    </Form>
  </details>
)

export const Refusal = ({ problem }: { problem: Problem | undefined }) =>
  problem ? (
    <p class="callout bad" role="alert">
      <Text value={problem.message} />
    </p>
  ) : null
