import { type PropsWithChildren, useContext } from 'hono/jsx'
import { randomHex } from '../../base/hash'
import { LIMITS } from '../../base/limits'
import type { Problem } from '../../base/problem'
import { fieldErrors, inWords } from './refusal'
import { PageContext, type Sent, SentContext, useSent } from './sent'
import { Text } from './text'
import { useViewer } from './viewer'

interface FormProps {
  readonly action: string
  /** Tells apart the forms of a page that share an action. */
  readonly name?: string
  readonly class?: string
  readonly hidden?: Readonly<Record<string, string>>
}

function useSentAs({ action, name }: FormProps): Sent | undefined {
  const { sent } = useContext(PageContext)
  return sent?.action === action && sent.values.form === name ? sent : undefined
}

/**
 * `csrf` ties the form to the session, and `nonce` becomes the idempotency key of what it does. If it is refused,
 * `page` is shown again, and the form's fields refill themselves.
 */
export function Form(props: PropsWithChildren<FormProps>) {
  const { action, name, hidden, children, class: style = 'stack' } = props
  const sent = useSentAs(props)
  // What got no answer may have taken effect, so a second try is the same request.
  const nonce = (sent?.problem?.code === 'unavailable' && sent.values.nonce) || randomHex(16)
  const { address: page } = useContext(PageContext)
  const fields = { csrf: useViewer().formToken, nonce, page, ...(name && { form: name }), ...hidden }
  return (
    <form method="post" action={action} class={style} data-sent={sent && ''}>
      {Object.entries(fields).map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      {/* Enter in a field presses a form's first button. It must decide nothing, so that one is disabled. */}
      <button type="submit" disabled hidden />
      <SentContext.Provider value={sent}>{children}</SentContext.Provider>
    </form>
  )
}

interface FieldProps {
  readonly label: unknown
  readonly hint?: string | undefined
  /** Of its control. With it, the field shows why it was refused. */
  readonly name?: string
}

export function Field({ label, hint, name, children }: PropsWithChildren<FieldProps>) {
  const error = fieldErrors(useSent()?.problem).find((error) => error.name === name)
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class={error ? 'field bad' : 'field'}>
      <span>{label}</span>
      {children}
      {(error || hint) && <small>{error ? <Text value={error.message} /> : hint}</small>}
    </label>
  )
}

/** What was typed into a field of the form that was sent, and else what the field starts with. */
export const useTyped = (name: string, initial: string | undefined): string | undefined =>
  useSent()?.values[name] ?? initial

interface InputProps {
  readonly label: string
  readonly name: string
  readonly values?: Readonly<Record<string, string | undefined>>
  readonly hint?: string
  readonly required?: boolean
}

export const Input = ({ label, name, values, hint, required }: InputProps) => (
  <Field label={label} hint={hint} name={name}>
    <input
      name={name}
      value={useTyped(name, values?.[name])}
      required={required}
      autocomplete="off"
      autocapitalize="none"
    />
  </Field>
)

export const Select = ({
  label,
  name,
  values,
  hint,
  options,
}: InputProps & { options: readonly (readonly [string, string])[] }) => (
  <Field label={label} hint={hint} name={name}>
    <select name={name}>
      {options.map(([value, text]) => (
        <option value={value} selected={value === useTyped(name, values?.[name])}>
          {text}
        </option>
      ))}
    </select>
  </Field>
)

/** A browser drops a text area's first newline, so it is given one to drop. */
export const TextArea = ({ name, value = '', rows }: { name: string; value?: string | undefined; rows: number }) => (
  <textarea name={name} rows={rows} spellcheck={false} autocapitalize="none">{`\n${useTyped(name, value)}`}</textarea>
)

export const Checkbox = ({ name, values, children }: PropsWithChildren<Pick<InputProps, 'name' | 'values'>>) => (
  <label class="check">
    <input type="checkbox" name={name} checked={Boolean((useSent()?.values ?? values)?.[name])} />{' '}
    <span>{children}</span>
  </label>
)

export const Comment = ({ value, hint }: { value?: string | undefined; hint?: string }) => (
  <Field label="Comment (optional)" hint={hint} name="comment">
    <input name="comment" value={useTyped('comment', value)} maxlength={LIMITS.messageLength} autocomplete="off" />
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
  look = 'danger',
  children,
  ...form
}: PropsWithChildren<FormProps & { label: string; warning: string; look?: 'primary' | 'danger' }>) => (
  <details class="confirm" open={useSentAs(form) !== undefined}>
    <summary class="button">{label}…</summary>
    <Form {...form}>
      <p>{warning}</p>
      {children}
      <Submit look={look}>{label}</Submit>
    </Form>
  </details>
)

export const Refusal = ({ problem }: { problem: Problem | undefined }) =>
  problem ? (
    <p class="callout bad" role="alert">
      <Text value={inWords(problem)} />
    </p>
  ) : null

const NOT_TYPED = ['csrf', 'nonce', 'page', 'form', 'rules', 'decision', 'outcome', 'next', 'seq', 'held', 'replaces']

/** For when the form itself is gone, as when someone else has answered first. CSS hides this beside that form. */
export function Unsent({ sent: { values } }: { sent: Sent }) {
  const typed = Object.entries(values).filter(([name, value]) => value && !NOT_TYPED.includes(name))
  return typed.length === 0 ? null : (
    <div class="inset unsent">
      <span class="label">What you typed</span>
      {typed.map(([, value = '']) => (
        <p>
          <Text value={value} />
        </p>
      ))}
    </div>
  )
}
