import type { IssuerView } from '../api/directory'
import { type IssuerRow, toIssuer } from '../directory/issuers'
import { TENANT_COLUMNS, type TenantRecord, type TenantRow, toTenant } from '../directory/records/tenant'

/** A stream's fixed MCP URL, which OAuth calls a protected resource. */
export interface McpResource {
  readonly tenant: string
  readonly stream: string
  /** The audience that a token for it must have. */
  readonly url: string
}

export const isMcpUrl = (audience: string): boolean => /^https?:\/\/[^/]+\/mcp\/[^/]+\/[^/]+$/.test(audience)

export interface TrustedIssuer {
  readonly entry: IssuerView
  readonly tenant: TenantRecord
}

/** The entries whose tokens the URL takes: first those that name it, then those that name no stream's URL. */
export async function issuersOf(db: D1Database, { tenant, url }: McpResource): Promise<TrustedIssuer[]> {
  const { results } = await db
    .prepare(
      `SELECT issuers.id, settings, ${TENANT_COLUMNS} FROM issuers JOIN tenants ON tenants.id = issuers.tenant
       WHERE issuers.tenant = ? AND settings ->> 'mcp' IS NOT NULL ORDER BY audience != ?, issuers.rowid`,
    )
    .bind(tenant, url)
    .all<IssuerRow & TenantRow>()
  return results
    .map((row) => ({ entry: toIssuer(row), tenant: toTenant(row) }))
    .filter(({ entry: { audience } }) => audience === url || !isMcpUrl(audience))
}
