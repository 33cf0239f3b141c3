import { type Json, type JsonObject, parseJson } from '../../base/json'
import { messageOf, Problem } from '../../base/problem'
import type { Form } from '../context'
import { isPlain, visibleJson } from '../ui/hidden'

export interface EditField {
  readonly name: string
  /** By position: an arg's name is the agent's text, and could be that of another field of the form. */
  readonly input: string
  /** Text is edited as it stands. All else is edited as JSON, so that it keeps its type and hides nothing. */
  readonly isText: boolean
  readonly initial: string
}

export const editFields = (args: JsonObject): EditField[] =>
  Object.entries(args).map(([name, value], index) => {
    const isText = typeof value === 'string' && isPlain(value)
    return { name, input: `arg-${index}`, isText, initial: isText ? value : visibleJson(value) }
  })

/** The args as the form has them: all in `json`, or field by field. */
export function editedArgs(args: JsonObject, form: Form): Json {
  if (form.as === 'json') return parseJson(form.json ?? '')
  const edited = editFields(args).map(({ name, input, isText, initial }) => {
    // Browsers send every line break as CRLF. A text that really holds a CR is not plain.
    const typed = form[input]?.replaceAll('\r\n', '\n') ?? initial
    if (typed === initial) return [name, args[name]]
    return [name, isText ? typed : parseField(name, args[name], typed)]
  })
  return Object.fromEntries(edited)
}

function parseField(name: string, old: Json | undefined, typed: string): Json {
  try {
    return parseJson(typed)
  } catch (error) {
    const notANumber = typeof old === 'number' && error instanceof Problem && error.code === 'malformed'
    throw new Problem('invalid', `${name}: ${notANumber ? 'Expected a number, such as 1250.5.' : messageOf(error)}`)
  }
}
