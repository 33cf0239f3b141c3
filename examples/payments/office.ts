import type { Run } from 'interlock-guard'
import type { Stage } from '../support/stage'
import { openBank } from './bank'

export type Office = Awaited<ReturnType<typeof openOffice>>

/** Activates the policy, creates everyone who takes part in a payment, and sets the bank working. */
export async function openOffice(stage: Stage) {
  await stage.activate(new URL('policy.yaml', import.meta.url))
  const app = await stage.principal('service', 'app')
  const clerk = await stage.principal('agent', 'clerk')
  const ana = await stage.principal('human', 'ana', { roles: ['controller'] })
  const ben = await stage.principal('human', 'ben', { roles: ['controller'] })

  const { tools, transfers } = openBank()
  const bank = await stage.principal('service', 'bank')
  stage.background((options) => bank.execute(tools, options))

  /** The app opens a run with the user's words, and hands it to the agent. Unless it completes, it is halted. */
  function task<Value>(invoice: string, work: (run: Run) => Promise<Value>): Promise<Value> {
    const opening = { stream: 'payments', input: { invoice }, message: `Pay ${invoice}.`, participants: ['clerk'] }
    return app.withRun(opening, (run) => work(run.as(clerk)))
  }

  return { task, clerk, ana, ben, transfers }
}
