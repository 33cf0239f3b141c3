import { z } from 'zod'
import { duration, json, jsonObject, name, principalId } from '../../api/common'
import { newGrant } from '../../api/directory'
import { completion, pasted, runStatus } from '../../api/runs'
import { STEP_STATUSES, verdict } from '../../api/steps'
import { PROBLEM_STATUS, type ProblemCode } from '../../base/problem'

const text = z.string().regex(/\S/, 'Expected some text')
const step = text.describe("An earlier step's `id`, or an action, which stands for its latest step in the run.")
const nothing = z.null('Expected nothing after the colon')

const runExpectations = z.strictObject({
  run_status: runStatus.describe("The run's status afterwards."),
  tainted: z.boolean().describe('Whether the run is tainted afterwards.'),
  phase: name.describe("The run's phase afterwards."),
  problem: z.enum(Object.keys(PROBLEM_STATUS) as ProblemCode[]).describe('The error that the API answers with.'),
  says: text.describe('Text that one of the messages holds.'),
})
const rules = z.array(text).describe('Exactly the rule ids given as reasons, in any order.')
const lessonStatus = z.enum(['accepted', 'pending', 'refused'])

/** The keys that state an expectation. */
export const EXPECTATIONS = ['expect', 'would', 'rules', 'lesson_status', ...runExpectations.keyof().options] as const

const anyMove = runExpectations.extend({
  as: principalId.describe('A principal, or a role. Default: someone whom the policy lets do this.'),
  run: name.describe('The name of an earlier `open`, or `first`. Default: the latest.'),
})
const onStep = anyMove.extend({
  expect: z.enum([...verdict.options, ...STEP_STATUSES]),
  would: z.enum(['deny', 'ask', 'allow']),
  rules,
})
const performed = onStep.extend({
  result: json.describe("The step's executor then claims it and reports this."),
  error: z.string().describe("The step's executor then claims it and reports this failure."),
})
const opening = z.strictObject({
  input: json,
  message: z.string().describe("The user's words."),
  pasted,
  actions: z.array(text).describe('Narrows the run to these.'),
  participants: z.array(principalId).describe('Default: everyone who holds an actor role.'),
})

/** The verb is the first key, which is how a mistake is traced to the move that was meant. */
const verb = <Required extends z.ZodRawShape, Rest extends z.ZodRawShape>(
  required: Required,
  rest: z.ZodObject<Rest, z.core.$strict>,
) => z.strictObject({ ...required, ...rest.partial().shape })

const move = z.union(
  [
    verb({ propose: text }, performed.extend({ args: jsonObject, justification: z.string(), id: name })),
    verb({ approve: step }, performed.extend({ remember: z.boolean() })),
    verb({ confirm: step }, performed.extend({ remember: z.boolean() })),
    verb({ decline: step }, onStep),
    verb({ reject: step }, onStep),
    verb({ edit: step, args: jsonObject }, performed),
    verb({ agree: step }, performed),
    verb({ refuse: step }, onStep),
    verb({ claim: step }, onStep),
    verb({ report: step }, performed),
    verb({ cancel: step }, onStep),
    verb(
      { resolve: step },
      onStep.extend({ outcome: z.enum(['verified', 'failed']), result: json, release: z.boolean() }),
    ),
    verb({ rollback: step }, performed),
    verb({ inspect: step }, onStep.omit({ as: true })),
    verb({ say: z.string() }, anyMove.extend({ pasted })),
    verb(
      { grant: z.union([text, z.array(text).min(1)], { error: 'Expected an action or a list of actions' }) },
      anyMove.extend({
        to: principalId,
        ...newGrant.pick({ resource: true, ttl: true, uses: true }).shape,
        ticket: text,
      }),
    ),
    verb({ wait: duration }, anyMove.omit({ as: true })),
    verb({ open: name }, anyMove.omit({ run: true }).extend({ ...opening.shape, conversation: text, parent: name })),
    verb(
      { complete: z.union([nothing, completion], { error: 'Expected nothing, or {output, plan, lesson}' }) },
      anyMove.extend({ expect: z.enum(['accepted', 'refused']), rules, lesson_status: lessonStatus }),
    ),
    verb({ pause: nothing }, anyMove),
    verb({ resume: nothing }, anyMove),
    verb({ halt: nothing }, anyMove),
  ],
  { error: 'Expected a step such as {propose: ACTION}, {approve: ACTION}, {wait: 1h} or {complete: {}}' },
)

const principal = z
  .strictObject({
    kind: z.enum(['agent', 'service', 'human']),
    roles: z.array(name),
    attributes: jsonObject,
    environment: name,
    user: z.string().min(1),
  })
  .partial()
const principals = z.record(principalId, principal).describe('Each role is already a principal of the same name.')

const setting = z
  .strictObject({
    stream: name.describe('Needed when the policy has several.'),
    now: z.iso.datetime({ offset: true, error: 'Expected a time with its zone, such as 2026-01-05T12:00:00Z' }),
    principals,
  })
  .partial()

const scenario = z.strictObject({
  name: text,
  ...setting.shape,
  ...opening.partial().shape,
  steps: z.array(move).min(1),
})

export const scenarioFormat = z.strictObject({
  version: z.literal(1),
  ...setting.shape,
  values: jsonObject.optional().describe('A place for YAML anchors. Nothing reads it.'),
  scenarios: z.array(scenario).min(1),
})

export type ScenarioFile = z.infer<typeof scenarioFormat>
export type Scenario = z.infer<typeof scenario>
export type Move = z.infer<typeof move>
export type MoveOf<Verb extends string> = Extract<Move, Record<Verb, unknown>>
export type Principals = z.infer<typeof principals>

const STEP_VERBS = [
  'approve',
  'reject',
  'confirm',
  'decline',
  'edit',
  'agree',
  'refuse',
  'claim',
  'report',
  'cancel',
  'resolve',
  'rollback',
  'inspect',
] as const
export type StepVerb = (typeof STEP_VERBS)[number]

/** The verb of a move that acts on an earlier step, and the name that it gives that step. */
export function targetOf(given: Move): { verb: StepVerb; name: string } | undefined {
  const found = STEP_VERBS.find((each) => each in given)
  return found && { verb: found, name: (given as Record<StepVerb, string>)[found] }
}

/** The name of the run that a scenario starts in. */
export const FIRST_RUN = 'first'

/** A scenario that starts with `open`, and describes no run of its own, has only the runs that it opens. */
export const opensItself = ({ steps: [first], input, message, pasted, actions, participants }: Scenario): boolean =>
  first !== undefined &&
  'open' in first &&
  [input, message, pasted, actions, participants].every((given) => given === undefined)
