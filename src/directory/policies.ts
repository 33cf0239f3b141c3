import type { Page } from '../api/common'
import type { Activation, PolicySummary, PolicyView, SubmittedPolicy } from '../api/directory'
import { checkPolicy } from '../authoring/check'
import { lostHistory, unhonouredLimits } from '../authoring/upgrade'
import { isoTime } from '../base/duration'
import { hashOf } from '../base/hash'
import { isLongerThan } from '../base/json'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'
import type { Paging } from '../engine/queries/paging'
import { firstName } from '../policy/contract'
import type { PolicyDocument } from '../policy/format'
import { commit, currentTenant, type SignedIn } from './change'
import { mapPage, readPage } from './paging'
import { readPolicy } from './records/policy'
import { logsOf, type Placement, type TenantRecord } from './records/tenant'

interface SummaryRow {
  readonly version: number
  readonly hash: string
  readonly author: string
  readonly submitted_at: number
}

interface PolicyRow extends SummaryRow {
  readonly findings: string
  readonly document: string
  readonly source: string
}

const summarise = ({ hash, version, author, submitted_at }: SummaryRow, tenant: TenantRecord): PolicySummary => ({
  hash,
  version,
  author,
  active: version === tenant.policy,
  submitted_at: isoTime(submitted_at),
})

/** Submitting the same document again changes nothing, and keeps its first author. */
export async function submitPolicy(session: SignedIn, source: string): Promise<SubmittedPolicy> {
  const { db, network } = session.platform
  const checked = checkPolicy(source, network)
  const findings = checked.findings.map((finding) => ({ ...finding }))
  if (!checked.document) throw new Problem('invalid-policy', 'The policy has errors: see `findings`.', { findings })
  const hash = hashOf(checked.document)
  const texts = [JSON.stringify(findings), JSON.stringify(checked.document), source]
  if (isLongerThan(texts.join(''), LIMITS.rowBytes)) {
    throw new Problem(
      'too-large',
      `A policy's text, its JSON form and its findings have a limit of ${LIMITS.rowBytes} bytes together.`,
    )
  }
  const submitted = await commit(session, async (tenant, now) => {
    const stored = await db
      .prepare(
        'SELECT max(version) AS latest, (SELECT version FROM policies WHERE tenant = ?1 AND hash = ?2) AS same FROM policies WHERE tenant = ?1',
      )
      .bind(tenant.id, hash)
      .first<{ latest: number | null; same: number | null }>()
    if (stored?.same) return { reply: { version: stored.same, stored: false } }
    const next = (stored?.latest ?? 0) + 1
    const statement = db
      .prepare('INSERT INTO policies VALUES (?, ?, ?, ?, ?, ?, ?, ?)')
      .bind(tenant.id, next, hash, session.principal.id, now, ...texts)
    return {
      change: { type: 'policy.submitted', subject: hash, fields: { policy: hash }, statements: [statement] },
      reply: { version: next, stored: true },
    }
  })
  return { hash, ...submitted, findings }
}

export async function listPolicies({ platform, tenant }: SignedIn, paging: Paging): Promise<Page<PolicySummary>> {
  const query = platform.db.prepare(
    `SELECT version, hash, author, submitted_at FROM policies
     WHERE tenant = ? AND version < coalesce(CAST(? AS INTEGER), 1e15) ORDER BY version DESC LIMIT ?`,
  )
  return mapPage(await readPage<SummaryRow>(query, [tenant.id], paging, ({ version }) => version), (row) =>
    summarise(row, tenant),
  )
}

export async function getPolicy({ platform, tenant }: SignedIn, hash: string): Promise<PolicyView> {
  const row = await platform.db
    .prepare('SELECT * FROM policies WHERE tenant = ? AND hash = ?')
    .bind(tenant.id, hash)
    .first<PolicyRow>()
  if (!row) throw new Problem('not-found', 'There is no policy with this hash.')
  return {
    ...summarise(row, tenant),
    source: row.source,
    document: JSON.parse(row.document),
    findings: JSON.parse(row.findings),
  }
}

export async function activatePolicy(
  session: SignedIn,
  hash: string,
  { halt_open_runs: haltOpenRuns, forget_history: forgetHistory }: Activation,
): Promise<PolicySummary> {
  const { db } = session.platform
  const { source: _source, findings: _findings, document: json, ...summary } = await getPolicy(session, hash)
  const document = json as unknown as PolicyDocument
  await commit(session, async (tenant) => {
    if (tenant.policy === summary.version && !haltOpenRuns) return { reply: null }
    if (tenant.secondHuman && summary.author === session.principal.id) {
      throw new Problem('separation', 'This tenant needs a policy to be activated by someone other than its author.')
    }
    const placements = placementsWith(tenant, document)
    const active = await readPolicy(db, tenant.id, tenant.policy)
    const lost = lostHistory(active?.document, document)
    if (lost.length > 0 && !forgetHistory) {
      throw new Problem('history-lost', `${lost.join(' ')} To accept that, activate with forget_history: true.`, {
        lost,
      })
    }
    const limits = unhonouredLimits(
      active?.document,
      document,
      tenant.placements.map(({ stream }) => stream),
    )
    if (limits.length > 0 && !haltOpenRuns) {
      throw new Problem(
        'halt-required',
        `Open runs would not honour ${limits.join(', ')}. Activate with halt_open_runs: true.`,
        { limits },
      )
    }
    const halt = haltOpenRuns ? { epoch: tenant.size, policy: hash } : tenant.halt
    const state = { policy: summary.version, policyHash: hash, placements, halt }
    const fields = { policy: hash, decision: haltOpenRuns ? 'halt_open_runs' : undefined }
    return {
      change: { type: 'policy.activated', subject: hash, fields, state, ...(lost.length > 0 && { detail: { lost } }) },
      reply: null,
    }
  })
  return { ...summary, active: (await currentTenant(session)).policy === summary.version }
}

export function placementsWith(tenant: TenantRecord, document: PolicyDocument): Placement[] {
  const placements = [...tenant.placements]
  for (const [name, settings] of Object.entries(document.streams)) {
    const { partition, location = null } = settings
    const stream = firstName(name, settings)
    const wanted = { stream, shards: partition?.shards ?? 1, by: partition?.by ?? null, location }
    const frozen = placements.find((placement) => placement.stream === stream)
    if (!frozen) placements.push(wanted)
    else if (hashOf(frozen) !== hashOf(wanted)) {
      throw new Problem(
        'placement-frozen',
        `The partition and location of ${name} were frozen when it was first activated. Use a new stream name.`,
      )
    }
  }
  if (logsOf({ ...tenant, placements }).length > LIMITS.logsPerTenant) {
    throw new Problem(
      'invalid',
      `A tenant has a limit of ${LIMITS.logsPerTenant} shards, over every stream it has activated.`,
    )
  }
  return placements
}
