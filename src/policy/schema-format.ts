import { z } from 'zod'
import type { Json } from '../base/json'

/** The part of JSON Schema 2020-12 that Interlock enforces. */
export type JsonSchema = boolean | SchemaObject

export interface SchemaObject {
  readonly type?: SchemaType | readonly SchemaType[]
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly required?: readonly string[]
  readonly additionalProperties?: JsonSchema
  readonly items?: JsonSchema
  readonly enum?: readonly Json[]
  readonly const?: Json
  readonly minimum?: number
  readonly maximum?: number
  readonly exclusiveMinimum?: number
  readonly exclusiveMaximum?: number
  readonly pattern?: string
  readonly format?: string
  readonly [keyword: string]: unknown
}

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'] as const
export type SchemaType = (typeof TYPES)[number]

const FORMATS = [
  'date',
  'time',
  'date-time',
  'duration',
  'uri',
  'uri-reference',
  'uri-template',
  'email',
  'hostname',
  'ipv4',
  'ipv6',
  'uuid',
  'json-pointer',
  'relative-json-pointer',
] as const

/** Keywords that describe a value, and refuse none. */
export const ANNOTATIONS = [
  '$schema',
  '$comment',
  'title',
  'description',
  'default',
  'examples',
  'deprecated',
  'readOnly',
  'writeOnly',
]

/** Keywords that hold one schema, a list of them, and a map of them. */
export const SUBSCHEMAS = {
  one: [
    'additionalProperties',
    'unevaluatedProperties',
    'propertyNames',
    'items',
    'unevaluatedItems',
    'contains',
    'not',
    'if',
    'then',
    'else',
  ],
  list: ['prefixItems', 'allOf', 'anyOf', 'oneOf'],
  map: ['properties', 'dependentSchemas', '$defs', 'definitions'],
} as const

const each = (keywords: readonly string[], value: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(keywords.map((keyword) => [keyword, value]))

/** Strict, where the standard ignores what it does not know: a misspelt `maximum` must not pass as a limit. */
export const jsonSchema: z.ZodType<JsonSchema> = z
  .lazy(() =>
    z.union([z.boolean(), schemaObject], { error: 'Expected a JSON Schema: a map of keywords, or true or false' }),
  )
  .meta({ id: 'JsonSchema' })

const schemaObject = z
  .strictObject({
    ...each(SUBSCHEMAS.one, jsonSchema),
    ...each(SUBSCHEMAS.list, z.array(jsonSchema).min(1)),
    ...each(SUBSCHEMAS.map, z.record(z.string(), jsonSchema)),
    ...each(['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], z.number()),
    ...each(
      [
        'minLength',
        'maxLength',
        'minItems',
        'maxItems',
        'minContains',
        'maxContains',
        'minProperties',
        'maxProperties',
      ],
      z.int().min(0),
    ),
    ...each(['$schema', '$comment', '$anchor', 'title', 'description', 'pattern'], z.string()),
    ...each(['uniqueItems', 'deprecated', 'readOnly', 'writeOnly'], z.boolean()),
    ...each(['const', 'default'], z.unknown()),
    $ref: z.string().startsWith('#', 'A $ref must point inside its own schema, starting with #'),
    type: z.union([z.enum(TYPES), z.array(z.enum(TYPES)).min(1)], {
      error: `Expected one of ${TYPES.join(', ')}, or a list of them`,
    }),
    enum: z.array(z.unknown()).min(1),
    examples: z.array(z.unknown()),
    multipleOf: z.number().positive(),
    format: z.enum(FORMATS),
    required: z.array(z.string()),
    dependentRequired: z.record(z.string(), z.array(z.string())),
    patternProperties: z.never(
      'patternProperties is not enforced. Use propertyNames with a pattern, and additionalProperties',
    ),
  })
  .partial() as z.ZodType<SchemaObject>
