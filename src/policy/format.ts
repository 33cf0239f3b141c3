import { z } from 'zod'
import { actionName, anyDuration, contractName, duration, mode, name } from '../api/common'
import { LIMITS } from '../base/limits'
import { jsonSchema } from './schema-format'
import { SCREEN_SETS, type ScreenSet } from './screen-sets'

// No defaults here: a policy's hash is of what its author wrote. `compile.ts` supplies them.

export const BUILT_IN_ROLES: readonly string[] = ['admin', 'auditor']

/** Rule ids that the guard itself gives as reasons. */
export const BUILT_IN_RULES = [
  'unknown-action',
  'contract-mismatch',
  'role',
  'args-schema',
  'result-schema',
  'output-schema',
  'phase',
  'once',
  'screen',
  'containment',
  'ask',
  'resource',
  'verifier',
  'rejected',
  'timeout',
  'queue',
  'revoked',
  'suspended',
  'stopped',
  'cancelled',
  'plan',
  'unfinished',
  'origin',
  'audience',
  'scope',
  'declined',
] as const

export const SCREENED = ['args', 'input', 'events', 'result', 'output'] as const
export type Screened = (typeof SCREENED)[number]

/** Kinds of step that a trajectory tells apart from a plain tool call. */
export const STEP_EVENTS = ['file_change', 'shell_command', 'commit', 'screenshot', 'citation_lookup'] as const

const LOCATIONS = ['wnam', 'enam', 'sam', 'weur', 'eeur', 'apac', 'oc', 'afr', 'me', 'eu', 'fedramp'] as const

const label = z.string().regex(/^\w[\w.:-]{0,127}$/, 'Expected an id of letters, digits, _ . : or -')
const factName = z.string().regex(/^[A-Za-z]\w{0,63}$/, 'Expected a name that CEL can read: letters, digits or _')

const cel = z.string('Expected a CEL expression, as a string. Quote it if it starts with { [ ! or a quote').min(1)
const text = z.string().regex(/\S/, 'Expected some text')
const message = text
  .max(LIMITS.messageLength)
  .describe('For the agent: what failed and what would pass. May hold {{ CEL }}.')
const roles = z.array(name)
const url = z.url({ protocol: /^https?$/, error: 'Expected an https:// URL' }).max(2048)
const secret = z
  .string()
  .regex(
    /^(?!whsec_)[A-Za-z][\w-]{0,63}$/,
    'Expected the name of a secret stored with PUT /v1/secrets/{name}, not its value',
  )

const tags = z.record(name, cel)

const orElse = z.enum(['deny', 'ask', 'grant', 'warn'])
const requireRule = z.strictObject({
  id: label,
  that: cel,
  message: message.optional(),
  else: z.enum([...orElse.options, 'confirm']).optional(),
})
const ensureRule = requireRule.extend({ else: z.enum(['escalate', 'fail', 'warn']).optional() })

const slack = z
  .strictObject({
    channel: z
      .string('Expected a channel. Quote a name that starts with #')
      .regex(/^#?[\p{L}\p{N}_-]{1,80}$/u, "Expected a channel's id, such as C0123456789, or its name"),
  })
  .describe('Requests are posted here, where approvers can answer them.')

const approvers = z
  .strictObject({
    role: name,
    quorum: z.int().min(1).max(16).optional(),
    ttl: duration.optional(),
    slack: slack.optional(),
  })
  .describe('The humans who answer an ask and issue grants.')

const secretName = z
  .union([secret, z.string().regex(/\{\{/).max(LIMITS.expressionLength)], {
    error: 'Expected the name of a secret stored with PUT /v1/secrets/{name}, not its value',
  })
  .describe("The name of a stored secret. May hold {{ CEL }} over the run's `input`.")
const headerName = z.string().regex(/^[A-Za-z][A-Za-z\d_-]{0,63}$/, 'Expected the name of a header')
const headerValue = z
  .string('Expected text. Quote a number or a date')
  .max(2048)
  .regex(/^[!-~](?:[ -~]*[!-~])?$/, 'Expected printable ASCII on one line')
const failedWhen = cel.describe('CEL over `response`: true where the action surely was not done.')

const poll = z.strictObject({
  url: cel.describe('CEL over the first `response`, giving the URL to ask.'),
  until: cel.describe('CEL over each `response`: true once the work is done.'),
  every: duration.optional().describe('Default 5s.'),
})

const httpExecutor = z
  .strictObject({
    method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']),
    encoding: z.enum(['json', 'form']),
    headers: z.record(headerName, headerValue),
    body: cel.describe('CEL giving the body. Default: the args that the URL did not use.'),
    secret: secretName,
    header: headerName.describe('The header that carries the secret, in place of Authorization.'),
    failed_when: failedWhen,
    result: cel.describe("CEL over `response`, giving the step's result. Default: the body."),
    poll,
    idempotent: z.boolean().describe('The upstream honours Idempotency-Key, so an unclear call may be sent again.'),
  })
  .partial()
  .extend({
    url: url.meta({
      format: 'uri-template',
      description: 'May be an RFC 6570 template over args, in its path and query.',
    }),
  })

const mcpExecutor = z
  .strictObject({ tool: text, secret: secretName, failed_when: failedWhen })
  .partial()
  .extend({ url })

const executor = z.union(
  [
    z.literal('self'),
    z.strictObject({ role: name }),
    z.strictObject({ http: httpExecutor }),
    z.strictObject({ mcp: mcpExecutor }),
  ],
  { error: 'Expected self, {role}, {http} or {mcp}' },
)

const rollback = z.union(
  [z.strictObject({ plan: text }), z.strictObject({ action: actionName, args: cel, within: duration.optional() })],
  { error: 'Expected {plan}, or {action, args, within}' },
)

const contract = z
  .strictObject({
    description: z.string().describe('What the action does, for the model.'),
    renamed_from: contractName.describe('Its first name, under which its `once` keys are kept.'),
    actors: roles.describe("Roles that may propose this action, instead of the stream's."),
    approvers,
    rollback: rollback.describe('How a reversible action is undone.'),
    autonomous: text.describe('Why this irreversible action needs no human path.'),
    args: jsonSchema,
    result: jsonSchema,
    resource: cel.describe('CEL giving the string that grants name.'),
    from: z.union([name, z.array(name).min(1)], { error: 'Expected a phase or a list of phases' }),
    to: name.describe('The phase that a verified result leads to.'),
    require: z.array(requireRule).describe('Rules checked before the action.'),
    ensure: z.array(ensureRule).describe('Rules checked on its result.'),
    ask: z.boolean().describe('Always needs approval.'),
    once: cel.describe('CEL giving a business key. One step per key takes effect, across runs.'),
    tags: tags.describe('By name: CEL over `args`, giving values by which its run can be found and erased.'),
    learn: z.record(factName, cel).describe('Facts to add from a verified result.'),
    trusted: z
      .union([z.boolean(), cel], { error: 'Expected true, false or a CEL expression' })
      .describe('No outsider can write its result. Any other result, and any error, taints the run.'),
    origins: z
      .record(factName, cel)
      .describe('By fact: values that, in a tainted run, must be in it or have been said.'),
    audience: cel.describe('CEL giving who may already see its result. Default: anyone.'),
    sends_to: cel.describe("CEL giving who will see its args. Each must be in the run's audience, or have been said."),
    executor,
    timeout: duration.describe('How long an executor or verifier may stay silent. Default 15m.'),
    verifier: z.strictObject({ role: name, when: z.enum(['before', 'after', 'both']).optional() }),
    redact: z.array(
      z.string().regex(/^[^.[\]$/]+(?:\.[^.[\]]+)*$/, 'Expected a dotted path such as patient.ssn or items.*.card'),
    ),
    readers: roles.describe("Roles that may also read this action's args and results."),
    obligations: z.array(label).max(16).describe('Labels copied to the step and its receipts.'),
    event: z.enum(STEP_EVENTS).describe('What its steps are called in a trajectory. Default: a tool call.'),
  })
  .partial()
  .extend({ effect: z.enum(['read', 'reversible', 'irreversible']) })

const budget = z.strictObject({
  id: label,
  renamed_from: label.optional().describe('Its first id, under which what was spent is kept.'),
  actions: z.array(contractName).min(1).optional(),
  sum: cel.optional().describe('CEL giving the amount. Without it, steps are counted.'),
  max: z.number().min(0),
  per: z.enum(['run', 'principal', 'stream']),
  key: cel.optional().describe('CEL giving a key; each key has its own budget.'),
  window: duration.optional(),
  else: orElse.optional(),
})

const requirement = z
  .strictObject({ action: contractName, when: cel, that: cel, after: z.array(contractName).min(1), message })
  .partial()
  .extend({ id: label })

const monitor = z.strictObject({
  id: label,
  denials: z.int().min(1),
  window: duration,
  per: z.enum(['run', 'principal']).optional(),
  // biome-ignore lint/suspicious/noThenProperty: the policy format names this key, and its value is never a function
  then: z.enum(['pause', 'halt', 'suspend']),
})

const screen = z
  .strictObject({
    sets: z.array(z.enum(Object.keys(SCREEN_SETS) as ScreenSet[])),
    patterns: z.array(z.string().min(1)).max(64),
    max_length: z.int().min(1),
    on: z.array(z.enum(SCREENED)).min(1),
  })
  .partial()

const stream = z
  .strictObject({
    description: z.string(),
    renamed_from: name.describe('Its first name, under which its runs, ledger and logs are kept.'),
    mode: mode.describe('`observe` allows what the rules would stop, and records that. Default: enforce.'),
    actors: roles.describe('Roles that may propose.'),
    openers: roles.describe('Roles that open runs. Default: actors.'),
    supervisors: roles.describe('Roles that may pause, resume, halt and resolve, besides admin.'),
    approvers,
    grants: z.strictObject({ max_ttl: duration, require_ticket: z.boolean() }).partial(),
    input: jsonSchema,
    output: jsonSchema,
    tags: tags.describe('By name: CEL over `input`, giving values by which a run can be found and erased.'),
    ttl: duration.describe("A run's lifetime. Default 1h."),
    idle: duration.describe('Ends a run, and forgets its conversation, after this long without activity.'),
    phases: z.array(name).min(1),
    require: z.array(requireRule).describe('Rules checked before every action of the stream.'),
    ensure: z.array(ensureRule).describe('Rules checked on every result of the stream.'),
    flow: z
      .strictObject({ else: z.enum(['ask', 'deny', 'confirm', 'warn']).optional() })
      .describe('Enforces `origins` and `sends_to`. `else` defaults to ask.'),
    budgets: z.array(budget),
    done: z.array(requirement).describe('What must be proved before a run completes.'),
    memory: z.strictObject({ schema: jsonSchema, keep: z.int().min(1).max(100), review: z.boolean() }).partial(),
    rate: z.strictObject({ max: z.int().min(1), window: duration, per: z.enum(['principal', 'run']).optional() }),
    screen,
    monitors: z.array(monitor),
    containment: z.literal('strict'),
    notify: z.strictObject({ url, secret }),
    queue: z.int().min(0).max(1024).describe('How many proposals a paused run holds. Default 256.'),
    retain: anyDuration.describe('How long payloads are kept. Default 30d; 0s keeps none.'),
    partition: z.strictObject({ by: cel, shards: z.int().min(1).max(LIMITS.logsPerTenant) }),
    location: z.enum(LOCATIONS),
  })
  .partial()
  .extend({ contracts: z.record(contractName, contract) })

export const policyFormat = z.strictObject({
  version: z.literal(1),
  roles: roles.optional(),
  streams: z.record(name, stream),
})

export type PolicyDocument = z.infer<typeof policyFormat>
export type StreamDocument = z.infer<typeof stream>
export type ContractDocument = z.infer<typeof contract>
export type RequireDocument = z.infer<typeof requireRule>
export type EnsureDocument = z.infer<typeof ensureRule>
export type BudgetDocument = z.infer<typeof budget>
export type RequirementDocument = z.infer<typeof requirement>
export type ScreenDocument = z.infer<typeof screen>
export type Executor = z.infer<typeof executor>
export type HttpExecutor = z.infer<typeof httpExecutor>
export type McpExecutor = z.infer<typeof mcpExecutor>
export type Location = (typeof LOCATIONS)[number]

/** Headers that frame or identify the request, and so cannot carry a secret. */
export const RESERVED_HEADER = /^(?:host|connection|upgrade|transfer-encoding|content-.*|user-agent|idempotency-key)$/i
