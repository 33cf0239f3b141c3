import { type TaskKind, taskKind } from '../api/runs'
import { sha256 } from '../base/hash'
import type { RunContext } from './context'
import type { Principal } from './directory'
import type { OpenItem, Task } from './state/model'
import type { Step } from './state/step'
import { type Changes, Draft, type State } from './state/store'
import { streamTables, TASKS } from './state/tables'

// A task is an open item that waits for someone. Its topics say who that may be, so that an inbox can pass over a whole
// log without asking it. Topics leave the stream's jurisdiction, so they hold no name.

type Holder = `role ${string}` | `principal ${string}`

const topicsFor = (kinds: readonly TaskKind[], holders: readonly Holder[]): string[] =>
  holders.map((holder) => sha256(holder).slice(0, 16)).flatMap((hash) => kinds.map((kind) => `${kind}/${hash}`))

const inRoles = (roles: readonly string[]): Holder[] => roles.map((role) => `role ${role}` as const)

/** The topics under which a principal's tasks are listed. */
export const topicsOf = ({ id, roles }: Pick<Principal, 'id' | 'roles'>, kind?: TaskKind): string[] =>
  topicsFor(kind ? [kind] : taskKind.options, [`principal ${id}`, ...inRoles(roles)])

/** Everyone who may do a task, and perhaps more: the inbox checks each caller. */
function holdersOf({ stream, run }: RunContext, kind: TaskKind, step: Step | undefined): Holder[] {
  const { approvers, verifier, executor = 'self' } = (step && stream.contract(step.action)) ?? {}
  switch (kind) {
    case 'approve':
      return inRoles(approvers ? [approvers.role] : [])
    case 'confirm':
      return [`principal ${run.opener}`]
    case 'verify':
      return inRoles(verifier ? [verifier.role] : [])
    case 'claim':
      if (executor !== 'self') return inRoles('role' in executor ? [executor.role] : [])
      return [step?.proposer.id, step?.undoes?.proposer].flatMap((id) => (id ? [`principal ${id}` as const] : []))
    case 'review':
      return inRoles(stream.overseers)
    default:
      return inRoles(stream.supervisors)
  }
}

/** Stores or deletes one of a run's open items, together with its task. */
export function setOpenItem(context: RunContext, key: string, item: OpenItem | undefined, step?: Step): void {
  const tasks = context.tx.tables.tasks.within(context.run.id)
  if (item) context.openItems.put(key, item)
  else context.openItems.delete(key)
  if (!item?.task) {
    tasks.delete(key)
    return
  }
  // A step can wait for the user and for an approver at once.
  const kinds: TaskKind[] = item.task === 'approve' && step?.consent.unconfirmed ? ['approve', 'confirm'] : [item.task]
  const topics = kinds.flatMap((kind) => topicsFor([kind], holdersOf(context, kind, step)))
  tasks.put(key, { ...item, task: item.task, topics })
}

/** Writes a run's tasks again, so that those who wait for them hear of them again. */
export function renewTasks({ tx, run }: RunContext): void {
  const tasks = tx.tables.tasks.within(run.id)
  for (const [key, task] of [...tasks.scan()]) tasks.put(key, task)
}

/** The topics of the tasks that a decision added or changed. */
export function newTopics({ writes }: Changes): string[] {
  const topics: string[] = []
  for (const [key, task] of writes) if (task && key.startsWith(TASKS)) topics.push(...(task as Task).topics)
  return topics
}

export function allTopics(state: State): Set<string> {
  const all = new Set<string>()
  for (const [, { topics }] of streamTables(new Draft(state)).tasks.scan()) for (const topic of topics) all.add(topic)
  return all
}
