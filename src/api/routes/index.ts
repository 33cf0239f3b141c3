import * as audit from './audit'
import * as identity from './identity'
import * as policies from './policies'
import * as runs from './runs'
import * as steps from './steps'
import * as tenant from './tenant'

// The one table of routes. The server, the OpenAPI document and the SDK's types all derive from it.

/** Those that take the operator's root token. */
export * as ROOT_ROUTES from './root'

/** Those that upgrade to a WebSocket. */
export * as SOCKET_ROUTES from './sockets'

/** By the id that each has in the OpenAPI document. */
export const ROUTES = { ...tenant, ...identity, ...policies, ...runs, ...steps, ...audit }
