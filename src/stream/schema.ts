import { brotliDecompressSync } from 'node:zlib'
import { isLongerThan } from '../base/json'
import { LIMITS } from '../base/limits'
import { Problem } from '../base/problem'

/**
 * Append only: each entry has run in somebody's object. Earlier code still opens a later schema, so a table that it
 * would misread gets a new name, and that code then fails as it wakes.
 */
const MIGRATIONS: readonly string[] = [
  `CREATE TABLE pages (first TEXT PRIMARY KEY, lines TEXT NOT NULL);
   CREATE TABLE journal (seq INTEGER PRIMARY KEY, receipts TEXT NOT NULL, payloads TEXT NOT NULL, changes TEXT);
   CREATE TABLE run_segments (
     run TEXT NOT NULL, segment INTEGER NOT NULL, last_seq INTEGER NOT NULL, PRIMARY KEY (run, segment)) WITHOUT ROWID;
   CREATE TABLE retention (until INTEGER NOT NULL, segment INTEGER NOT NULL, PRIMARY KEY (until, segment)) WITHOUT ROWID;
   CREATE TABLE statistics (hour INTEGER PRIMARY KEY, counts TEXT NOT NULL);`,
  `ALTER TABLE journal RENAME TO journal_v2;
   ALTER TABLE journal_v2 ADD COLUMN size INTEGER;
   ALTER TABLE journal_v2 ADD COLUMN runs TEXT;`,
  `ALTER TABLE journal_v2 RENAME TO journal_v3;
   INSERT INTO meta SELECT 'backfill', '""' FROM meta WHERE name = 'version';`,
]

/** False for an object that has only been told of epochs. It has no tables, and no runs to halt. */
export const isCreated = ({ sql }: DurableObjectStorage): boolean =>
  sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'meta'").toArray().length > 0

export function checkRowSize(text: string): string {
  if (isLongerThan(text, LIMITS.rowBytes))
    throw new Problem('too-large', `What one call stores has a limit of ${LIMITS.rowBytes} bytes.`)
  return text
}

/** Small named values about the object itself. */
export class Meta {
  constructor(private readonly sql: SqlStorage) {}

  create(): void {
    this.sql.exec('CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID')
  }

  get<Value>(name: string): Value | undefined {
    const [row] = this.sql.exec<{ value: string }>('SELECT value FROM meta WHERE name = ?', name).toArray()
    return row && JSON.parse(row.value)
  }

  set(name: string, value: unknown): void {
    this.sql.exec('INSERT OR REPLACE INTO meta VALUES (?, ?)', name, JSON.stringify(value))
  }
}

export function migrate(storage: DurableObjectStorage): Meta {
  const meta = new Meta(storage.sql)
  storage.transactionSync(() => {
    meta.create()
    const version = meta.get<number>('version') ?? 0
    if (version >= MIGRATIONS.length) return
    for (const migration of MIGRATIONS.slice(version)) storage.sql.exec(migration)
    decompressJournal(storage.sql)
    meta.set('version', MIGRATIONS.length)
  })
  return meta
}

/** Release 0.1 stored a large journal row as Brotli, and marked it with a `size`. */
function decompressJournal(sql: SqlStorage): void {
  const select = 'SELECT receipts, payloads, changes FROM journal_v3 WHERE seq = ?'
  const update = 'UPDATE journal_v3 SET receipts = ?, payloads = ?, changes = ?, size = NULL, runs = NULL WHERE seq = ?'
  for (const { seq } of sql.exec('SELECT seq FROM journal_v3 WHERE size IS NOT NULL').toArray()) {
    const blobs = Object.values(sql.exec<Record<string, ArrayBuffer | null>>(select, seq).one())
    sql.exec(update, ...blobs.map((blob) => blob && brotliDecompressSync(blob).toString()), seq)
  }
}
