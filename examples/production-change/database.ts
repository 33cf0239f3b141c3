import { NotPerformed } from 'interlock-guard'
import { Miniflare } from 'miniflare'

type Change = { name: string; from: number; to: number }

const MAX_CONNECTIONS = 200

/** A SQLite database in memory. It is a local D1, because Node 20 has no SQLite of its own. */
export async function openDatabase() {
  const runtime = new Miniflare({ modules: true, script: '', d1Databases: ['DB'], cf: false })
  const database = await runtime.getD1Database('DB')
  await database.exec(`CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
    INSERT INTO settings VALUES ('workers', 8), ('pool_size', 10);`)

  async function read(name: string): Promise<number> {
    const row = await database
      .prepare('SELECT value FROM settings WHERE name = ?')
      .bind(name)
      .first<{ value: number }>()
    if (!row) throw new NotPerformed(`There is no setting ${name}.`)
    return row.value
  }

  // Writes only over the expected value, so a rollback cannot wipe out somebody's later change.
  async function swap({ name, from, to }: Change) {
    const update = database.prepare('UPDATE settings SET value = ? WHERE name = ? AND value = ?')
    const { meta } = await update.bind(to, name, from).run()
    if (meta.changes === 0) throw new NotPerformed(`${name} is ${await read(name)}, not ${from}.`)
    const connections = (await read('workers')) * (await read('pool_size'))
    return { value: await read(name), spare_connections: MAX_CONNECTIONS - connections }
  }

  const tools = {
    get_setting: async ({ name }: { name: string }) => ({ value: await read(name) }),
    change_setting: swap,
    restore_setting: swap,
  }
  return { tools, read, close: () => runtime.dispose() }
}
