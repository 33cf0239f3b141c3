/** Append only: each entry has run on somebody's database. No triggers, which D1 splits wrongly when deployed. */
const MIGRATIONS: readonly (readonly string[])[] = [
  [
    `CREATE TABLE tenants (
      id TEXT PRIMARY KEY, epoch INTEGER NOT NULL, head TEXT NOT NULL, state TEXT NOT NULL)`,
    `CREATE TABLE receipts (
      tenant TEXT NOT NULL, seq INTEGER NOT NULL, receipt TEXT NOT NULL, payload TEXT NOT NULL,
      sealed INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (tenant, seq)) WITHOUT ROWID`,
    'CREATE INDEX unsealed_receipts ON receipts (tenant, seq) WHERE sealed = 0',
    `CREATE TABLE principals (
      tenant TEXT NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL, roles TEXT NOT NULL, attributes TEXT NOT NULL,
      status TEXT NOT NULL, created_at INTEGER NOT NULL, PRIMARY KEY (tenant, id)) WITHOUT ROWID`,
    `CREATE TABLE keys (
      hash TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, tenant TEXT NOT NULL, principal TEXT NOT NULL, environment TEXT,
      created_at INTEGER NOT NULL, expires_at INTEGER, revoked_at INTEGER, rotated_at INTEGER) WITHOUT ROWID`,
    'CREATE INDEX keys_by_principal ON keys (tenant, principal, id)',
    `CREATE TABLE issuers (
      issuer TEXT NOT NULL, audience TEXT NOT NULL, id TEXT NOT NULL, tenant TEXT NOT NULL, settings TEXT NOT NULL,
      PRIMARY KEY (issuer, audience))`,
    'CREATE INDEX issuers_by_tenant ON issuers (tenant, id)',
    `CREATE TABLE policies (
      tenant TEXT NOT NULL, version INTEGER NOT NULL, hash TEXT NOT NULL, author TEXT NOT NULL,
      submitted_at INTEGER NOT NULL, findings TEXT NOT NULL, document TEXT NOT NULL, source TEXT NOT NULL,
      PRIMARY KEY (tenant, version), UNIQUE (tenant, hash))`,
    `CREATE TABLE grants (
      tenant TEXT NOT NULL, id TEXT NOT NULL, principal TEXT NOT NULL, terms TEXT NOT NULL, created_at INTEGER NOT NULL,
      expires_at INTEGER NOT NULL, revoked_at INTEGER, PRIMARY KEY (tenant, id)) WITHOUT ROWID`,
    'CREATE INDEX grants_by_principal ON grants (tenant, principal, expires_at)',
    `CREATE TABLE secrets (
      tenant TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, encrypted TEXT NOT NULL,
      updated_at INTEGER NOT NULL, PRIMARY KEY (tenant, name))`,
    `CREATE TABLE repeats (
      key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, encrypted TEXT NOT NULL, expires_at INTEGER NOT NULL)`,
    'CREATE TABLE signing_keys (kid TEXT PRIMARY KEY, x TEXT NOT NULL, first_used INTEGER NOT NULL)',
    `CREATE TABLE checks (
      tenant TEXT NOT NULL, log TEXT NOT NULL, checked_at INTEGER NOT NULL DEFAULT 0, progress TEXT,
      PRIMARY KEY (tenant, log)) WITHOUT ROWID`,
  ],
  [
    'CREATE TABLE console_sessions (hash TEXT PRIMARY KEY, encrypted TEXT NOT NULL, expires_at INTEGER NOT NULL)',
    'CREATE INDEX console_sessions_by_expiry ON console_sessions (expires_at)',
  ],
  [
    // `made_with` is the credential that asked, if it was the holder's own. `grace_until` is set while the predecessor
    // waits for its successor's first use.
    `CREATE TABLE rotations (
      tenant TEXT NOT NULL, successor TEXT PRIMARY KEY, predecessor TEXT NOT NULL, made_with TEXT,
      made_at INTEGER NOT NULL, grace_until INTEGER) WITHOUT ROWID`,
    'CREATE INDEX rotations_by_predecessor ON rotations (predecessor)',
    'CREATE INDEX rotations_by_credential ON rotations (made_with)',
    `CREATE INDEX stop_receipts ON receipts (tenant, seq)
      WHERE receipt ->> 'type' IN ('principal.suspended', 'principal.restored', 'tenant.stopped', 'tenant.started')`,
    // These receipts name no credential, so a holder's own rotation is taken to have been made with the old key.
    `INSERT INTO rotations SELECT receipts.tenant, keys.id, receipt ->> 'subject',
        iif(receipt ->> 'principal' = keys.principal, receipt ->> 'subject', NULL), keys.created_at, NULL
      FROM receipts JOIN keys ON keys.id = payload ->> '$.detail.successor' WHERE receipt ->> 'type' = 'key.rotated'`,
    `CREATE TABLE withdrawn_issuers (
      tenant TEXT NOT NULL, principal TEXT NOT NULL, id TEXT NOT NULL, revoked_at INTEGER NOT NULL,
      PRIMARY KEY (tenant, principal, id)) WITHOUT ROWID`,
    "ALTER TABLE secrets ADD COLUMN kind TEXT NOT NULL DEFAULT 'value'",
    'ALTER TABLE secrets ADD COLUMN lease TEXT',
    'ALTER TABLE secrets ADD COLUMN leased_until INTEGER NOT NULL DEFAULT 0',
    'CREATE TABLE tag_key (key TEXT NOT NULL)',
    'INSERT INTO tag_key VALUES (hex(randomblob(32)))',
    'ALTER TABLE checks ADD COLUMN frontier TEXT',
    'CREATE TABLE unused_logs (tenant TEXT NOT NULL, log TEXT NOT NULL, PRIMARY KEY (tenant, log)) WITHOUT ROWID',
    'CREATE INDEX issuers_by_id ON issuers (id)',
    // `entry` is the trusted issuer whose token last listed `groups`, and `seen_at` is when that token was issued.
    `CREATE TABLE members (
      tenant TEXT NOT NULL, issuer TEXT NOT NULL, sub TEXT NOT NULL, principal TEXT NOT NULL, entry TEXT NOT NULL,
      groups TEXT NOT NULL, seen_at INTEGER NOT NULL, roles_until INTEGER NOT NULL,
      PRIMARY KEY (tenant, issuer, sub), UNIQUE (tenant, principal)) WITHOUT ROWID`,
    `CREATE TABLE console_drafts (
      hash TEXT PRIMARY KEY, tenant TEXT NOT NULL, principal TEXT NOT NULL, expires_at INTEGER NOT NULL,
      encrypted TEXT NOT NULL)`,
    `CREATE TABLE held_changes (
      tenant TEXT NOT NULL, id TEXT NOT NULL, author TEXT NOT NULL, key TEXT NOT NULL, intent TEXT NOT NULL,
      created_at INTEGER NOT NULL, expires_at INTEGER NOT NULL, alone_at INTEGER, closed_at INTEGER,
      PRIMARY KEY (tenant, id))`,
    `UPDATE tenants SET state = json_set(state, '$.soleAdmin', json('true')) WHERE state ->> 'secondHuman' AND 1 = (
      SELECT count(*) FROM principals WHERE tenant = tenants.id AND kind = 'human' AND status != 'revoked'
        AND EXISTS (SELECT 1 FROM json_each(roles) WHERE value = 'admin'))`,
  ],
]

export const isConflict = (error: unknown): boolean =>
  error instanceof Error && error.message.includes('UNIQUE constraint failed')

/** Safe when isolates race: each migration is one batch that first claims its number. */
export async function migrate(db: D1Database): Promise<void> {
  const [, latest] = await db.batch<{ applied: number }>([
    db.prepare('CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)'),
    db.prepare('SELECT count(*) AS applied FROM migrations'),
  ])
  for (let version = (latest?.results[0]?.applied ?? 0) + 1; version <= MIGRATIONS.length; version++) {
    const statements = (MIGRATIONS[version - 1] ?? []).map((sql) => db.prepare(sql))
    await db
      .batch([db.prepare('INSERT INTO migrations VALUES (?)').bind(version), ...statements])
      .catch((error: unknown) => {
        if (!isConflict(error)) throw error
      })
  }
}
