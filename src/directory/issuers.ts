import type { Page } from '../api/common'
import type { IssuerView, NewIssuer } from '../api/directory'
import { randomHex } from '../base/hash'
import type { JsonObject } from '../base/json'
import { Problem } from '../base/problem'
import { urlProblem } from '../base/url-guard'
import type { Paging } from '../engine/queries/paging'
import { commit, type Session } from './change'
import { mapPage, readPage } from './records'

export interface IssuerRow {
  readonly id: string
  readonly tenant: string
  readonly settings: string
}

export const toIssuer = ({ id, settings }: IssuerRow): IssuerView => ({ id, ...JSON.parse(settings) })

/** Trusting an issuer and audience again replaces their settings. */
export function trustIssuer(session: Session, settings: NewIssuer): Promise<IssuerView> {
  const { db, network } = session.platform
  const { issuer, audience, jwks_url, subjects } = settings
  const unsafe = jwks_url === undefined ? undefined : urlProblem(jwks_url, network.allowLoopback)
  if (unsafe) throw new Problem('invalid', `jwks_url: ${unsafe}`)
  return commit(session, async (tenant) => {
    const existing = await db
      .prepare('SELECT id, tenant FROM issuers WHERE issuer = ? AND audience = ?')
      .bind(issuer, audience)
      .first<IssuerRow>()
    if (existing && existing.tenant !== tenant.id) {
      throw new Problem(
        'already-exists',
        'Another tenant trusts this issuer with this audience. Choose an audience of your own.',
      )
    }
    const stranger = await db
      .prepare(
        "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM principals WHERE tenant = ? AND status != 'revoked')",
      )
      .bind(JSON.stringify(Object.values(subjects)), tenant.id)
      .first<string>('value')
    if (stranger) throw new Problem('invalid', `subjects: there is no principal ${stranger}.`)
    const id = existing?.id ?? `iss_${randomHex(10)}`
    // Not an upsert: if another tenant takes the pair meanwhile, this must fail.
    const statement = existing
      ? db
          .prepare('UPDATE issuers SET settings = ? WHERE tenant = ? AND id = ?')
          .bind(JSON.stringify(settings), tenant.id, id)
      : db
          .prepare('INSERT INTO issuers VALUES (?, ?, ?, ?, ?)')
          .bind(issuer, audience, id, tenant.id, JSON.stringify(settings))
    return {
      change: { type: 'issuer.trusted', subject: id, detail: settings as JsonObject, statements: [statement] },
      reply: { id, ...settings },
    }
  })
}

export async function listIssuers({ platform, tenant }: Session, paging: Paging): Promise<Page<IssuerView>> {
  const query = platform.db.prepare(
    "SELECT * FROM issuers WHERE tenant = ? AND id > coalesce(?, '') ORDER BY id LIMIT ?",
  )
  return mapPage(await readPage<IssuerRow>(query, [tenant.id], paging, ({ id }) => id), toIssuer)
}

export async function removeIssuer(session: Session, id: string): Promise<void> {
  const { db } = session.platform
  // Refused only after the commit, so that a retry still tells the objects.
  const removed = await commit(session, async (tenant) => {
    if (!(await db.prepare('SELECT 1 FROM issuers WHERE tenant = ? AND id = ?').bind(tenant.id, id).first()))
      return { reply: false }
    const statement = db.prepare('DELETE FROM issuers WHERE tenant = ? AND id = ?').bind(tenant.id, id)
    return { change: { type: 'issuer.removed', subject: id, statements: [statement] }, reply: true }
  })
  if (!removed) throw new Problem('not-found', 'There is no such issuer.')
}
