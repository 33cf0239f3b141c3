import { z } from 'zod'

const flowSource = z
  .object({
    kind: z.enum(['result', 'error', 'pasted', 'note', 'lesson', 'child', 'unknown']),
    run: z.string().describe('Where it was read. For a lesson, the run that taught it.'),
    step: z.string().optional(),
    action: z.string().optional(),
  })
  .meta({ id: 'FlowSource' })

export const untraced = z.object({
  rule: z.enum(['origin', 'audience']),
  fact: z.string().optional().describe('For `origin`: the key of `origins`.'),
  value: z.union([z.string(), z.number(), z.boolean()]),
})

export const flowSources = z.object({
  tainted_by: flowSource.optional().describe('The first text that an outsider may have written.'),
  narrowed_by: flowSource.optional().describe('What last made the audience smaller.'),
})

export const stepFlow = flowSources.extend({ untraced: z.array(untraced) })

export type FlowSource = z.infer<typeof flowSource>
export type Untraced = z.infer<typeof untraced>
export type StepFlow = z.infer<typeof stepFlow>
