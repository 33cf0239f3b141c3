import type { JsonObject } from '../base/json'
import type { Policy } from '../policy/compile'

export type PrincipalKind = 'agent' | 'service' | 'human'

export interface Principal {
  readonly id: string
  readonly kind: PrincipalKind
  readonly roles: readonly string[]
  readonly attributes: JsonObject
  readonly status: 'active' | 'suspended' | 'revoked'
  /** Revoked keys, and issuers that no longer sign it in. */
  readonly revokedKeys: readonly string[]
  /** The time of the latest revocation that `revokedKeys` has no room for. */
  readonly unlistedRevocationAt?: number
  /** Where its roles come from an issuer's groups: when they lapse, unless a newer token shows them. */
  readonly rolesUntil?: number
}

/** Who authenticated, and with what. Everything else about them is looked up when the call is decided. */
export interface Caller {
  readonly id: string
  /** The id of its key, or of its JWT's issuer. */
  readonly key: string | null
  readonly environment: string | null
  /** The `sub` of the OAuth token with which an agent acts for a user. */
  readonly user?: string | undefined
}

/** A principal as rules see it. */
export type Identity = Pick<Principal, 'id' | 'kind' | 'roles' | 'attributes'> & Credential
type Credential = Pick<Caller, 'environment' | 'user'>

export interface Grant {
  readonly id: string
  readonly stream: string
  readonly actions: readonly string[]
  /** Exact, or a prefix ending in `*`. */
  readonly resource: string
  readonly purpose: string
  readonly ticket: string | null
  readonly issuer: string
  /** The credential that it was given with. Revoking that revokes the grant. */
  readonly key?: string | null
  /** The roles that let its issuer give it. It lapses with any of them. */
  readonly roles?: readonly string[]
  readonly uses: number
  readonly expiresAt: number
}

export interface Tenant {
  readonly id: string
  readonly epoch: number
  readonly stopped: boolean
  /** The version of the active policy. */
  readonly policy: number | null
  /** The latest activation that halted open runs: those opened before it under another policy must end. */
  readonly halt: { readonly epoch: number; readonly policy: string } | null
}

/** What a `Directory` gives for something that it would have to fetch. */
export const NOT_LOADED = Symbol('not loaded')

/** One epoch of a tenant's data, as far as it is in memory. */
export interface Directory {
  readonly tenant: Tenant
  policy(version: number): Policy | undefined | typeof NOT_LOADED
  principal(id: string): Principal | undefined | typeof NOT_LOADED
  /** The principal's grants that are not revoked. */
  grants(principal: string): readonly Grant[] | typeof NOT_LOADED
}

/** One call of a `Directory` method. */
export type Lookup =
  { readonly kind: 'policy'; readonly id: number } | { readonly kind: 'principal' | 'grants'; readonly id: string }

export const identify = (
  { id, kind, roles, attributes }: Omit<Identity, keyof Credential>,
  { environment, user }: Credential,
): Identity => ({
  id,
  kind,
  roles,
  attributes,
  environment,
  ...(user !== undefined && { user }),
})

export const holdsAny = ({ roles }: Pick<Principal, 'roles'>, wanted: readonly string[]): boolean =>
  roles.some((role) => wanted.includes(role))

export const ISSUER_PREFIX = 'iss_'
/** Of a key that is a link to a Slack user. */
export const SLACK_PREFIX = 'slack_'

/** A stored step that names no credential was proposed with a JWT, which any of the principal's issuers may have signed. */
export const isRevoked = ({ status, revokedKeys }: Principal, key: string | null): boolean =>
  status === 'revoked' || revokedKeys.some((id) => (key === null ? id.startsWith(ISSUER_PREFIX) : id === key))
