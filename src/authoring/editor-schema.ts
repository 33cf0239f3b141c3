import { z } from 'zod'
import type { JsonObject } from '../base/json'

/** A file format as a JSON Schema, for editors. It knows the keys and their forms, and none of the coherence checks. */
export const editorSchema = (title: string, format: z.ZodType): JsonObject => ({
  title,
  ...(z.toJSONSchema(format, { target: 'draft-7', io: 'input' }) as JsonObject),
})
