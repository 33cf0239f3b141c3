import { hasCode } from '../../api/errors'
import { Interlock } from '../../sdk/interlock'
import type { Connection } from '../connection'
import { playActivity } from './demo-activity'
import { DEMO_POLICY, PROPOSED_POLICY } from './demo-policy'

const PRINCIPALS = {
  app: { kind: 'service', roles: ['app'] },
  clerk: { kind: 'agent', roles: ['clerk'] },
  controller: { kind: 'human', roles: ['controller'] },
  bank: { kind: 'service', roles: ['bank'] },
  support: { kind: 'agent', roles: ['support'] },
  shop: { kind: 'service', roles: ['shop'] },
  // Whoever follows the printed link can use every page.
  manager: { kind: 'human', roles: ['manager', 'controller', 'admin'] },
} as const

export interface Demo {
  readonly tenant: string
  readonly keys: Record<'admin' | keyof typeof PRINCIPALS, string>
}

/** Creates the demo tenant and its history through the public API, as any operator and agent would. */
export async function seedDemo(root: Connection): Promise<Demo> {
  const tenant = await createTenant(new Interlock(root))
  const as = (key: string): Interlock => new Interlock({ url: root.url, key })
  const admin = as(tenant.admin.key)
  const keys = { admin: tenant.admin.key } as Demo['keys']
  for (const [id, { kind, roles }] of Object.entries(PRINCIPALS)) {
    const { key } = await admin.call('POST /v1/principals', { body: { id, kind, roles: [...roles] } })
    Object.assign(keys, { [id]: key })
  }
  const { hash } = await admin.call('POST /v1/policies', { body: DEMO_POLICY })
  await admin.call('POST /v1/policies/{hash}/activate', { params: { hash }, body: {} })
  await admin.call('POST /v1/policies', { body: PROPOSED_POLICY })

  const { app, support, shop, manager } = keys
  await playActivity({ app: as(app), support: as(support), shop: as(shop), manager: as(manager) })
  return { tenant: tenant.id, keys }
}

/** A start that was killed while seeding leaves a tenant whose keys are lost, so the next takes a new name. */
async function createTenant(root: Interlock, attempt = 1): Promise<{ id: string; admin: { key: string } }> {
  try {
    return await root.call('POST /v1/tenants', { body: { id: attempt === 1 ? 'demo' : `demo-${attempt}` } })
  } catch (error) {
    if (hasCode(error, 'already-exists') && attempt < 100) return createTenant(root, attempt + 1)
    throw error
  }
}

/** The key is in the fragment, which the browser keeps to itself. The sign-in page fills it in. */
export const consoleLink = (url: string, { keys }: Demo): string => `${url}/console/sign-in#key=${keys.manager}`

/** What the CLI and the SDK's examples read. */
export const demoVariables = (url: string, { keys }: Demo): Record<string, string> => ({
  INTERLOCK_URL: url,
  INTERLOCK_KEY: keys.admin,
  INTERLOCK_APP_KEY: keys.app,
  INTERLOCK_CLERK_KEY: keys.clerk,
  INTERLOCK_CONTROLLER_KEY: keys.controller,
  INTERLOCK_BANK_KEY: keys.bank,
})

export function demoLines(url: string, demo: Demo): string[] {
  const run = { stream: 'payables', message: 'Pay invoice 7.', participants: ['clerk'] }
  return [
    `Open the console of the tenant "${demo.tenant}", where requests are waiting:`,
    '',
    `  ${consoleLink(url, demo)}`,
    '',
    'For the CLI and the SDK (the app opens runs, the clerk proposes, the controller approves, the bank executes):',
    '',
    ...Object.entries(demoVariables(url, demo)).map(([name, value]) => `  export ${name}=${value}`),
    '',
    'Open a run:',
    '',
    `  curl ${url}/v1/runs -H 'Authorization: Bearer ${demo.keys.app}' \\`,
    `    -H 'Content-Type: application/json' -d '${JSON.stringify(run)}'`,
  ]
}
