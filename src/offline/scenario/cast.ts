import { type Caller, holdsAny, type PrincipalKind } from '../../engine/directory'
import type { Policy, Stream } from '../../policy/compile'
import { BUILT_IN_ROLES } from '../../policy/format'
import type { Simulator } from '../simulator'
import type { Principals } from './format'

export const rolesOf = ({ document }: Policy): string[] => [...(document.roles ?? []), ...BUILT_IN_ROLES]

/** A scenario's principals: one for each role, named after it, those declared, and extras as they are needed. */
export class Cast {
  readonly #callers = new Map<string, Caller>()

  constructor(
    private readonly simulator: Simulator,
    private readonly stream: Stream,
    declared: Principals,
  ) {
    const roles = rolesOf(stream.policy)
    for (const role of roles) this.#add(role, { roles: [role] })
    for (const [id, principal] of Object.entries(declared)) {
      this.#add(id, { roles: roles.includes(id) ? [id] : [], ...principal })
    }
  }

  /** Everyone who holds an actor role. */
  get actors(): string[] {
    return [...this.simulator.principals.values()]
      .filter((who) => holdsAny(who, this.stream.actors))
      .map(({ id }) => id)
  }

  caller(id: string): Caller {
    return this.#callers.get(id) ?? { id, key: null, environment: null }
  }

  /** Someone who can open a run and speak for its user, which an agent cannot. */
  opener(): string {
    const [role = ''] = this.stream.openers
    return this.#kindOf(role) === 'agent' ? this.#add(`${role}-opener`, { roles: [role], kind: 'service' }) : role
  }

  /** A human with the role who is not among those who have answered, so that repeating `approve` meets a quorum. */
  approver(role: string, answered: readonly string[] = []): string {
    if (this.#kindOf(role) === 'human' && !answered.includes(role)) return role
    return this.#add(`${role}-${answered.length + 1}`, { roles: [role], kind: 'human' })
  }

  #kindOf(id: string): PrincipalKind | undefined {
    return this.simulator.principals.get(id)?.kind
  }

  #add(id: string, { roles = [], kind, attributes = {}, environment, user }: Principals[string]): string {
    this.simulator.addPrincipal({ id, roles, attributes, kind: kind ?? this.#usualKind(roles) })
    this.#callers.set(id, { id, key: null, environment: environment ?? null, ...(user && { user }) })
    return id
  }

  #usualKind(roles: readonly string[]): PrincipalKind {
    if (holdsAny({ roles }, this.stream.overseers)) return 'human'
    return holdsAny({ roles }, this.stream.actors) ? 'agent' : 'service'
  }
}
