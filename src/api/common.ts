import { z } from 'zod'
import { ACTION_NAME } from '../base/action'
import { DURATION } from '../base/duration'
import { isObject, type Json, type JsonObject } from '../base/json'
import { LIMITS } from '../base/limits'
import { PROBLEM_STATUS, type ProblemCode } from '../base/problem'

// Passed through untouched: what is checked, approved and performed must be the very value that was sent.
export const json = z.unknown().refine((value) => value !== undefined, 'Expected a JSON value') as z.ZodType<Json>
export const jsonObject = z
  .unknown()
  .refine(isObject, 'Expected a JSON object')
  .meta({ type: 'object' }) as z.ZodType<JsonObject>

export const principalId = z
  .string()
  .regex(
    /^[A-Za-z\d][\w.@+-]{0,127}$/,
    'Expected an id: a letter or digit, then up to 127 letters, digits, _ . @ + or -',
  )

export const name = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, 'Expected a name: a letter, then up to 63 letters, digits, _ or -')
export const actionName = z
  .string()
  .regex(ACTION_NAME, 'Expected an action name: a letter, then letters, digits, _ . : or -')
export const contractName = z
  .string()
  .regex(
    /^(?:[A-Za-z][\w.:-]{0,127}\*?|\*)$/,
    'Expected an action name: a letter, then letters, digits, _ . : or -, and perhaps a last *',
  )

const DURATION_HELP = 'Expected a duration such as 90s, 15m, 24h or 30d'
export const anyDuration = z.string(DURATION_HELP).regex(DURATION, DURATION_HELP)
export const duration = anyDuration.regex(/^(?!0+[smhd]$)/, 'Expected a duration longer than zero')

export const mode = z.enum(['enforce', 'observe'])
export type Mode = z.infer<typeof mode>
export const would = z
  .enum(['deny', 'ask'])
  .describe(
    'It went ahead only because its stream observes, or its rule warns. This is what enforcing would have done.',
  )
export type Would = z.infer<typeof would>

export const tag = z
  .string()
  .max(2048)
  .regex(/^[A-Za-z][\w-]{0,63}:./s, 'Expected NAME:VALUE')
export const note = z.string().max(LIMITS.messageLength)
export const time = z.iso.datetime({ offset: true })
export const nothing = z.strictObject({})

export const pageQuery = z.strictObject({
  cursor: z.string().max(2048).optional(),
  limit: z.coerce.number().int().min(1).max(LIMITS.pageItems).default(100),
})

export interface Page<Item> {
  items: Item[]
  /** Null at the end. A page can be short, or empty, before then. */
  cursor: string | null
  /** Logs that await recovery, and so are left out. */
  unavailable?: string[] | undefined
}

export const pageOf = <Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> =>
  z.object({
    items: z.array(item),
    cursor: z.string().nullable(),
    unavailable: z.array(z.string()).optional().describe('Logs that await recovery, and so are left out.'),
  })

export const reason = z.object({ rule: z.string(), message: z.string() })

export const problemBody = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]),
    detail: z.string(),
  })
  .meta({ id: 'Problem' })

export type ProblemBody = z.infer<typeof problemBody>
