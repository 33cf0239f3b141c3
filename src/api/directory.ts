import { z } from 'zod'
import { contractName, duration, json, jsonObject, name, note, principalId, time } from './common'

const tenantId = z
  .string()
  .regex(/^[A-Za-z\d][\w-]{0,63}$/, 'Expected an id: a letter or digit, then up to 63 letters, digits, _ or -')
const secretKey = z.string().describe('Shown only in this reply, and in a repeat of it within a day.')

export const newTenant = z.strictObject({ id: tenantId })
export const createdTenant = z.object({ id: z.string(), admin: z.object({ id: z.string(), key: secretKey }) })

const tenantSettings = z.strictObject({
  second_human: z
    .boolean()
    .describe(
      'A policy is activated by someone other than its author, and what lets someone act as a human waits for a second admin.',
    ),
})

export const exportTarget = z.strictObject({
  url: z.string().max(2048).describe('An OTLP/HTTP logs endpoint, such as https://otel.example.com/v1/logs.'),
  secret: name.optional().describe('The name of a stored secret, sent as `Authorization`.'),
  header: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,63}$/, 'Expected the name of a header')
    .optional()
    .describe('The header that carries the secret as it is.'),
})
export type ExportTarget = z.infer<typeof exportTarget>

export const tenantUpdate = tenantSettings
  .extend({ export: exportTarget.nullable().describe('Where every receipt is sent. Null stops that.') })
  .partial()
  .refine((given) => Object.keys(given).length > 0, 'Give second_human or export')

export const tenantUsage = z.object({
  id: z.string(),
  stopped: z.boolean(),
  deleted: z.boolean(),
  policy: z.string().nullable(),
  principals: z.int(),
  streams: z.array(z.string()),
  receipts: z.int().describe('In all of its logs.'),
  exported: z.int().describe('How many of those its collector has taken.'),
})
export type TenantUsage = z.infer<typeof tenantUsage>

const brakeView = z.object({
  seq: z.int().describe("Of its receipt in the directory's log."),
  by: z.string(),
  at: time,
  comment: z.string(),
})
export type BrakeView = z.infer<typeof brakeView>

export const lifting = z.strictObject({
  comment: note.optional(),
  seq: z.int().optional().describe('Lift only the stop or suspension with this `seq`, and no later one.'),
})
export type Lifting = z.infer<typeof lifting>

export const tenantView = tenantSettings
  .extend({
    export: exportTarget.nullable(),
    id: z.string(),
    epoch: z.int(),
    stopped: z.boolean(),
    stop: brakeView.optional().describe('While it is stopped, and not for agents.'),
    policy: z.string().nullable(),
    streams: z.array(z.string()),
  })
  .meta({ id: 'Tenant' })

const kind = z.enum(['agent', 'service', 'human'])
const roles = z.array(name).max(64)
const attributes = jsonObject.refine(
  (value) => JSON.stringify(value).length <= 4096,
  'Attributes have a limit of 4096 characters',
)

export const keyOptions = z.strictObject({
  environment: name.optional().describe('Rules read it as `principal.environment`.'),
  ttl: duration.optional(),
})

export const newPrincipal = keyOptions.extend({
  id: principalId,
  kind,
  roles: roles.default([]),
  attributes: attributes.default({}),
  key: z.boolean().default(true).describe('False for a principal that signs in only with a JWT.'),
})

export const principalUpdate = z
  .strictObject({ roles, attributes, if_roles: roles.describe('Refuse unless it holds exactly these now.') })
  .partial()

export const principalView = z
  .object({
    id: z.string(),
    kind,
    roles: z.array(z.string()),
    attributes: jsonObject,
    status: z.enum(['active', 'suspended', 'revoked']),
    suspension: brakeView.optional().describe('On a single principal, while it is suspended.'),
    created_at: time,
    roles_until: time.optional().describe("Its roles come from an issuer's groups, and end then unless it signs in."),
  })
  .meta({ id: 'Principal' })

export const me = z.object({
  ...principalView.shape,
  key_id: z.string().nullable().describe('Null for a JWT.'),
  environment: z.string().nullable(),
  may: z
    .object({
      oversee: z.boolean(),
      suspend: z.boolean().describe('Agents, at least.'),
      grant: z.record(z.string(), z.array(z.string())).describe('Actions, by the first name of their stream.'),
      search: z.array(z.string()).describe('The names of the tags in the streams that it oversees.'),
    })
    .describe('Under the active policy.'),
})
export type Me = z.infer<typeof me>

export const createdPrincipal = z.object({
  ...principalView.shape,
  key: secretKey.optional(),
  key_id: z.string().optional(),
})

export const keyView = z
  .object({
    id: z.string(),
    principal: z.string(),
    environment: z.string().nullable(),
    status: z.enum(['active', 'expired', 'revoked']),
    created_at: time,
    expires_at: time.nullable(),
    rotated_at: time.optional().describe('When it was replaced.'),
    slack: z.string().optional().describe('The Slack user whose clicks present it. Such a key has no secret.'),
  })
  .meta({ id: 'Key' })

export const slackLink = z.strictObject({
  user: z.string().regex(/^[UW][A-Z\d]{2,31}$/, 'Expected a Slack member ID, such as U0123456789'),
})

export const createdKey = z.object({ ...keyView.shape, key: secretKey })
export const rotation = z.strictObject({
  grace: duration.optional().describe('How long the old key still works. Default: not at all.'),
  until_used: z.boolean().optional().describe('For a key of your own: it also works until the new one has been used.'),
})

const publicJwk = z
  .looseObject({ kty: z.enum(['RSA', 'EC', 'OKP']) })
  .refine((key) => !('d' in key), 'Give public keys only')

export const newIssuer = z
  .strictObject({
    issuer: z.string().min(1).max(512),
    audience: z
      .string()
      .min(1)
      .max(512)
      .describe('With `issuer`, it names this tenant. No two tenants can share the pair.'),
    algorithms: z
      .array(
        z.enum(['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519']),
      )
      .min(1),
    jwks_url: z.string().max(2048).optional(),
    jwks: z.object({ keys: z.array(publicJwk).min(1).max(32) }).optional(),
    subjects: z
      .record(z.string(), principalId)
      .refine((map) => Object.keys(map).every((sub) => sub.trim()), 'A subject cannot be empty')
      .describe("A token's `sub`, and the principal that it signs in as.")
      .optional(),
    mcp: z
      .strictObject({ agent: principalId })
      .optional()
      .describe('Its tokens for a fixed MCP URL act as this agent, for the user in their `sub`.'),
    client: z
      .strictObject({
        id: z.string().min(1).max(512),
        secret: z.string().max(8192).optional().describe('The name of a stored secret. A public client has none.'),
        scope: z
          .string()
          .max(512)
          .regex(/(?:^| )openid(?: |$)/, 'Expected scopes that include openid')
          .optional(),
      })
      .optional()
      .describe('The OpenID Connect client with which people sign in to the console.'),
    groups: z
      .strictObject({
        claim: z.string().min(1).max(256).describe('Its name, or a path with dots.'),
        roles: z.record(z.string().min(1).max(512), roles).describe('A group, and the roles that it gives.'),
        ttl: duration.optional().describe('How long roles last after the token that showed them. Default: 24h.'),
      })
      .optional()
      .describe('Anyone in these groups, and not in `subjects`, signs in as a human with their roles.'),
    environment: name.optional(),
  })
  .refine(({ jwks, jwks_url }) => (jwks === undefined) !== (jwks_url === undefined), 'Give either jwks_url or jwks')
  .refine(({ subjects, groups, mcp }) => subjects ?? groups ?? mcp, 'Give subjects, groups or mcp')
  .refine(({ client, subjects, groups }) => !client || (subjects ?? groups), 'A client needs subjects or groups')

export const issuerView = z.object({ ...newIssuer.shape, id: z.string() }).meta({ id: 'Issuer' })

const intentOf = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape })

const intent = z
  .discriminatedUnion('type', [
    intentOf('principal.created', { terms: newPrincipal }),
    intentOf('principal.updated', { principal: z.string(), terms: principalUpdate }),
    intentOf('principal.restored', { principal: z.string(), terms: lifting }),
    intentOf('key.created', { principal: z.string(), terms: keyOptions }),
    intentOf('key.rotated', { principal: z.string(), key: z.string(), terms: rotation }),
    intentOf('issuer.trusted', { terms: newIssuer }),
    intentOf('tenant.updated', { terms: tenantSettings }),
  ])
  .describe("The type of the receipt that it would leave, what it is made to, and the request's body.")

export const heldChange = z
  .object({
    id: z.string(),
    author: z.string(),
    intent,
    created_at: time,
    expires_at: time,
    alone_at: time.nullable().describe('From when its author may approve it, while there is no other admin.'),
  })
  .meta({ id: 'Change' })

export const approvedChange = z.object({
  ...heldChange.shape,
  key: secretKey.optional(),
  key_id: z.string().optional(),
})

export const finding = z
  .looseObject({
    code: z.string(),
    severity: z.enum(['error', 'warning']),
    path: z.string(),
    line: z.int().optional(),
    message: z.string(),
    fix: z.string().optional(),
  })
  .meta({ id: 'Finding' })

export const submittedPolicy = z.object({
  hash: z.string(),
  version: z.int(),
  stored: z.boolean().describe('False if this version means the same and was there already. It keeps its own text.'),
  findings: z.array(finding),
})
export const policySummary = z.object({
  hash: z.string(),
  version: z.int(),
  author: z.string(),
  active: z.boolean(),
  submitted_at: time,
})
export const policyView = policySummary
  .extend({ source: z.string(), document: json, findings: z.array(finding) })
  .meta({ id: 'Policy' })
export const activation = z.strictObject({
  halt_open_runs: z.boolean().optional(),
  forget_history: z.boolean().optional().describe('Accept that spent budgets or `once` keys start afresh.'),
})

export const newGrant = z.strictObject({
  principal: principalId,
  stream: name,
  actions: z.array(contractName).min(1).max(64),
  resource: z
    .string()
    .max(1024)
    .regex(/^(?:[^*]+\*?|\*)$/, 'Expected an exact resource, or a prefix ending in *'),
  purpose: note.regex(/\S/, 'Say what the grant is for'),
  ticket: z.string().max(256).regex(/\S/, 'Expected some text').optional(),
  ttl: duration,
  uses: z.int().min(1).max(1_000_000),
})

export const grantView = z
  .object({
    id: z.string(),
    principal: z.string(),
    stream: z.string(),
    actions: z.array(z.string()),
    resource: z.string(),
    purpose: z.string(),
    ticket: z.string().nullable(),
    issuer: z.string(),
    uses: z.int(),
    used: z.int().describe('In a partitioned stream, over all partition values, each of which has `uses`.'),
    partitioned: z.boolean(),
    status: z
      .enum(['active', 'spent', 'lapsed', 'expired', 'revoked'])
      .describe('It has lapsed while its issuer is suspended or lacks the role, or if either party is revoked.'),
    created_at: time,
    expires_at: time,
  })
  .meta({ id: 'Grant' })

const secretText = z
  .string()
  .max(8192)
  .regex(/^[!-~](?:[ -~]*[!-~])?$/, 'Expected printable ASCII on one line, with no space at either end')

const oauthClient = z.strictObject({
  token_url: z.string().max(2048),
  client_id: secretText,
  client_secret: secretText,
  client_auth: z.enum(['basic', 'post']).optional().describe('Where the id and secret go. Default: Basic.'),
  scope: secretText.optional(),
  refresh_token: secretText.optional().describe("Without one, the client's own credentials are redeemed."),
})

export const newSecret = z
  .strictObject({
    origin: z.string().max(512).describe('The only origin that it is ever sent to, such as https://api.example.com.'),
    value: secretText.optional(),
    basic: z
      .strictObject({
        username: z
          .string()
          .max(1024)
          .regex(/^[^:]*$/, 'A user name has no colon'),
        password: z.string().max(4096),
      })
      .refine(({ username, password }) => username || password, 'Give a user name or a password')
      .optional(),
    oauth: oauthClient.optional(),
  })
  .refine(
    ({ value, basic, oauth }) => [value, basic, oauth].filter(Boolean).length === 1,
    'Give one of value, basic or oauth',
  )

export const secretView = z.object({
  name: z.string(),
  origin: z.string(),
  kind: z.enum(['value', 'basic', 'oauth']),
  updated_at: time,
})

export type TenantView = z.infer<typeof tenantView>
export type KeyOptions = z.infer<typeof keyOptions>
export type NewPrincipal = z.infer<typeof newPrincipal>
export type PrincipalUpdate = z.infer<typeof principalUpdate>
export type PrincipalView = z.infer<typeof principalView>
export type CreatedPrincipal = z.infer<typeof createdPrincipal>
export type KeyView = z.infer<typeof keyView>
export type CreatedKey = z.infer<typeof createdKey>
export type Rotation = z.infer<typeof rotation>
export type Intent = z.infer<typeof intent>
export type HeldChange = z.infer<typeof heldChange>
export type ApprovedChange = z.infer<typeof approvedChange>
export type NewIssuer = z.infer<typeof newIssuer>
export type IssuerView = z.infer<typeof issuerView>
export type SubmittedPolicy = z.infer<typeof submittedPolicy>
export type PolicySummary = z.infer<typeof policySummary>
export type PolicyView = z.infer<typeof policyView>
export type NewGrant = z.infer<typeof newGrant>
export type GrantView = z.infer<typeof grantView>
export type OAuthClient = z.infer<typeof oauthClient>
export type NewSecret = z.infer<typeof newSecret>
export type SecretView = z.infer<typeof secretView>
export type Activation = z.infer<typeof activation>
