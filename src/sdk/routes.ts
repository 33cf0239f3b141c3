import type { z } from 'zod'
import type * as audit from '../api/audit'
import type { Page } from '../api/common'
import type * as directory from '../api/directory'
import type * as recovery from '../api/recovery'
import type * as runs from '../api/runs'
import type * as steps from '../api/steps'
import type { PolicyDiff } from '../policy/diff'
import type { Checkpoint, Receipt } from '../receipts/format'
import type { ProofFile } from '../receipts/proof'
import type { PublicKey } from '../receipts/sign'

type Gives<Reply> = { reply: Reply }
type Takes<Schema extends z.ZodType, Reply> = { body: z.input<Schema>; reply: Reply }
type Lists<Item, Filter = unknown> = { query: Filter & { cursor?: string; limit?: number }; reply: Page<Item> }
type Brakes<Reply> = Takes<typeof runs.brake, Reply>
type Step = steps.StepView

/** The API, by method and path. */
export interface Routes {
  'GET /.well-known/jwks.json': Gives<{ keys: PublicKey[] }>
  'POST /v1/recoveries': Takes<typeof directory.newTenant, recovery.DirectoryRecovery>
  'POST /v1/tenants': Takes<typeof directory.newTenant, z.output<typeof directory.createdTenant>>
  'GET /v1/tenant': Gives<directory.TenantView>
  'PATCH /v1/tenant': Takes<typeof directory.tenantSettings, directory.TenantView>
  'POST /v1/tenant/stop': Brakes<directory.TenantView>
  'POST /v1/tenant/start': Brakes<directory.TenantView>
  'PUT /v1/secrets/{name}': Takes<typeof directory.newSecret, directory.SecretView>
  'GET /v1/secrets': Lists<directory.SecretView>
  'DELETE /v1/secrets/{name}': Gives<void>

  'GET /v1/me': Gives<directory.PrincipalView & { key_id: string | null; environment: string | null }>
  'POST /v1/principals': Takes<typeof directory.newPrincipal, directory.CreatedPrincipal>
  'GET /v1/principals': Lists<directory.PrincipalView, { status?: directory.PrincipalView['status'] }>
  'GET /v1/principals/{id}': Gives<directory.PrincipalView>
  'PATCH /v1/principals/{id}': Takes<typeof directory.principalUpdate, directory.PrincipalView>
  'DELETE /v1/principals/{id}': Gives<void>
  'POST /v1/principals/{id}/suspend': Brakes<directory.PrincipalView>
  'POST /v1/principals/{id}/restore': Brakes<directory.PrincipalView>
  'POST /v1/principals/{id}/keys': Takes<typeof directory.keyOptions, directory.CreatedKey>
  'GET /v1/principals/{id}/keys': Lists<directory.KeyView>
  'POST /v1/keys/{id}/rotate': Takes<typeof directory.rotation, directory.CreatedKey>
  'DELETE /v1/keys/{id}': Gives<void>
  'POST /v1/issuers': Takes<typeof directory.newIssuer, directory.IssuerView>
  'GET /v1/issuers': Lists<directory.IssuerView>
  'DELETE /v1/issuers/{id}': Gives<void>
  'GET /v1/changes': Lists<directory.HeldChange>
  'POST /v1/changes/{id}/approve': Gives<directory.ApprovedChange>
  'DELETE /v1/changes/{id}': Gives<void>

  'POST /v1/policies': { body: string | object; reply: directory.SubmittedPolicy }
  'GET /v1/policies': Lists<directory.PolicySummary>
  'GET /v1/policies/{hash}': Gives<directory.PolicyView>
  'GET /v1/policies/{hash}/diff': { query: { from?: string }; reply: PolicyDiff & { from: string | null } }
  'POST /v1/policies/{hash}/activate': Takes<typeof directory.activation, directory.PolicySummary>
  'POST /v1/grants': Takes<typeof directory.newGrant, directory.GrantView>
  'GET /v1/grants': Lists<directory.GrantView, { principal?: string; status?: 'active' }>
  'DELETE /v1/grants/{id}': Gives<void>

  'POST /v1/runs': { body: runs.Opening; reply: runs.RunView }
  'GET /v1/runs': Lists<runs.RunSummary, { stream?: string; status?: runs.RunStatus }>
  'GET /v1/runs/{run}': Gives<runs.RunView>
  'GET /v1/runs/{run}/context': Gives<runs.RunContextView>
  'GET /v1/runs/{run}/abilities': Gives<z.output<typeof runs.abilities>>
  'GET /v1/runs/{run}/contracts': Lists<runs.ContractView>
  'POST /v1/runs/{run}/events': Takes<typeof runs.event, runs.EventReply>
  'POST /v1/runs/{run}/complete': Takes<typeof runs.completion, runs.CompletionReply>
  'POST /v1/runs/{run}/pause': Brakes<runs.RunView>
  'POST /v1/runs/{run}/resume': Brakes<runs.RunView>
  'POST /v1/runs/{run}/halt': Brakes<runs.RunView>
  'GET /v1/inbox': Lists<runs.InboxItem, { stream?: string; kind?: runs.TaskKind }>

  'POST /v1/runs/{run}/steps': Takes<typeof steps.proposal, Step> & { query: { wait?: number } }
  'POST /v1/runs/{run}/batch': Takes<typeof steps.batch, z.output<typeof steps.batchReply>>
  'GET /v1/runs/{run}/steps': Lists<Step>
  'GET /v1/runs/{run}/steps/{step}': { query: { wait?: number; status?: steps.StepStatus }; reply: Step }
  'GET /v1/runs/{run}/steps/{step}/review': Gives<steps.StepReview>
  'POST /v1/runs/{run}/steps/{step}/approval': Takes<typeof steps.approval, Step>
  'POST /v1/runs/{run}/steps/{step}/verification': Takes<typeof steps.verification, Step>
  'POST /v1/runs/{run}/steps/{step}/claim': Gives<Step>
  'POST /v1/runs/{run}/steps/{step}/result': Takes<typeof steps.report, Step>
  'POST /v1/runs/{run}/steps/{step}/cancel': Brakes<Step>
  'POST /v1/runs/{run}/steps/{step}/resolve': Takes<typeof steps.resolution, Step>
  'POST /v1/runs/{run}/steps/{step}/rollback': Brakes<Step>

  'GET /v1/lessons': Lists<runs.LessonView, { stream?: string }>
  'POST /v1/runs/{run}/lesson/review': Takes<typeof runs.lessonReview, runs.LessonReply>
  'DELETE /v1/runs/{run}/lesson': Gives<runs.LessonReply>

  'GET /v1/runs/{run}/receipts': Lists<Receipt, { later?: 'true' | 'false' }>
  'GET /v1/runs/{run}/payloads': Lists<audit.PayloadView>
  'DELETE /v1/runs/{run}/payloads': Gives<void>
  'GET /v1/runs/{run}/proof': { query: { payloads?: 'true' | 'false' }; reply: ProofFile }
  'GET /v1/receipts': Lists<Receipt, audit.ReceiptFilter & { stream?: string }>
  'GET /v1/logs': Lists<audit.LogStatus>
  'GET /v1/logs/{log}/receipts': Lists<Receipt>
  'GET /v1/logs/directory/payloads': Lists<audit.PayloadView>
  'GET /v1/logs/{log}/checkpoint': Gives<Checkpoint>
  'POST /v1/logs/{log}/recover': Takes<typeof recovery.recovery, recovery.LogRecovery>
  'GET /v1/status': Gives<audit.StatusView>
  'GET /v1/statistics': { query: { stream?: string; since?: string }; reply: Page<audit.Statistic> }
}

export type Route = keyof Routes
export type ListRoute = { [R in Route]: Routes[R]['reply'] extends Page<unknown> ? R : never }[Route]
export type ItemOf<R extends ListRoute> = Routes[R]['reply'] extends Page<infer Item> ? Item : never
export type BodyOf<R extends Route> = Routes[R] extends { body: infer Body } ? Body : never

/** A request, whatever its route. */
export interface Parts {
  readonly params?: Readonly<Record<string, string>>
  readonly query?: object
  readonly body?: unknown
  /** Default: a new one, which this call's retries share. */
  readonly idempotencyKey?: string
  /** Milliseconds for which to go on trying after the connection's `retries`. */
  readonly patience?: number
  readonly signal?: AbortSignal | undefined
}

type Names<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | Names<Rest> : never

/** A member that may be left out when it would be empty. */
type Member<Name extends string, Value> = object extends Value ? { [N in Name]?: Value } : { [N in Name]: Value }

type PartsOf<R extends Route> = Pick<Parts, 'idempotencyKey' | 'patience' | 'signal'> &
  Member<'params', Record<Names<R>, string>> &
  (Routes[R] extends { body: infer Body } ? Member<'body', Body> : unknown) &
  (Routes[R] extends { query: infer Query } ? { query?: Query } : unknown)

export type ArgumentsOf<R extends Route> = object extends PartsOf<R> ? [parts?: PartsOf<R>] : [parts: PartsOf<R>]

export type Call = <R extends Route>(route: R, ...parts: ArgumentsOf<R>) => Promise<Routes[R]['reply']>
