import { z } from 'zod'
import type { JsonObject } from '../base/json'
import { policyFormat } from './format'

/** The policy format as a JSON Schema, for editors. It knows the keys and their forms, and none of the coherence checks. */
export const policyJsonSchema = (): JsonObject => ({
  title: 'Interlock policy',
  ...(z.toJSONSchema(policyFormat, { target: 'draft-7', io: 'input' }) as JsonObject),
})
