import { z } from 'zod'
import { pageOf, pageQuery } from '../common'
import {
  createdKey,
  createdPrincipal,
  grantView,
  issuerView,
  keyOptions,
  keyView,
  lifting,
  me,
  newGrant,
  newIssuer,
  newPrincipal,
  principalUpdate,
  principalView,
  rotation,
  slackLink,
} from '../directory'
import { brake } from '../runs'
import { ADMIN, AUDITOR, route } from './route'

export const whoAmI = route({
  method: 'GET',
  path: '/v1/me',
  summary: "Read the caller's own principal, and what it signed in with",
  who: 'anyone',
  reply: me,
})

export const linkSlack = route({
  method: 'POST',
  path: '/v1/me/slack',
  summary: "Let a Slack user's clicks count as the caller's",
  who: 'a human',
  human: true,
  body: slackLink,
  reply: keyView,
  created: true,
})

export const createPrincipal = route({
  method: 'POST',
  path: '/v1/principals',
  summary: 'Create a principal and its first key',
  ...ADMIN,
  body: newPrincipal,
  reply: createdPrincipal,
  created: true,
})

export const listPrincipals = route({
  method: 'GET',
  path: '/v1/principals',
  summary: 'List principals',
  ...AUDITOR,
  query: pageQuery.extend({ status: principalView.shape.status.optional() }),
  reply: pageOf(principalView),
})

export const getPrincipal = route({
  method: 'GET',
  path: '/v1/principals/{id}',
  summary: 'Read a principal',
  ...AUDITOR,
  reply: principalView,
})

export const updatePrincipal = route({
  method: 'PATCH',
  path: '/v1/principals/{id}',
  summary: "Replace a principal's roles or attributes",
  ...ADMIN,
  body: principalUpdate,
  reply: principalView,
})

export const revokePrincipal = route({
  method: 'DELETE',
  path: '/v1/principals/{id}',
  summary: 'Revoke a principal for good',
  ...ADMIN,
})

export const suspendPrincipal = route({
  method: 'POST',
  path: '/v1/principals/{id}/suspend',
  summary: 'Suspend a principal in every stream',
  who: 'admin; a supervisor, for an agent',
  body: brake,
  reply: principalView,
})

export const restorePrincipal = route({
  method: 'POST',
  path: '/v1/principals/{id}/restore',
  summary: 'Lift a suspension',
  ...ADMIN,
  body: lifting,
  reply: principalView,
})

export const createKey = route({
  method: 'POST',
  path: '/v1/principals/{id}/keys',
  summary: 'Give a principal another key',
  ...ADMIN,
  body: keyOptions,
  reply: createdKey,
  created: true,
})

export const listKeys = route({
  method: 'GET',
  path: '/v1/principals/{id}/keys',
  summary: "List a principal's keys",
  who: 'that principal, auditor, admin',
  query: pageQuery,
  reply: pageOf(keyView),
})

export const rotateKey = route({
  method: 'POST',
  path: '/v1/keys/{id}/rotate',
  summary: 'Replace a key',
  who: 'that key, admin',
  body: rotation,
  reply: createdKey,
  created: true,
})

export const revokeKey = route({
  method: 'DELETE',
  path: '/v1/keys/{id}',
  summary: 'Revoke a key and its line, with their waiting steps, approvals and grants',
  who: 'that key or a successor that it made, admin',
})

export const trustIssuer = route({
  method: 'POST',
  path: '/v1/issuers',
  summary: 'Trust a JWT issuer, or replace its settings',
  ...ADMIN,
  body: newIssuer,
  reply: issuerView,
  created: true,
})

export const listIssuers = route({
  method: 'GET',
  path: '/v1/issuers',
  summary: 'List trusted issuers',
  ...AUDITOR,
  query: pageQuery,
  reply: pageOf(issuerView),
})

export const removeIssuer = route({
  method: 'DELETE',
  path: '/v1/issuers/{id}',
  summary: 'Stop trusting an issuer',
  ...ADMIN,
})

export const issueGrant = route({
  method: 'POST',
  path: '/v1/grants',
  summary: "Widen a principal's rights for a time and a number of uses",
  who: 'a human approver of its actions',
  human: true,
  body: newGrant,
  reply: grantView,
  created: true,
})

export const listGrants = route({
  method: 'GET',
  path: '/v1/grants',
  summary: 'List grants, newest first',
  who: 'anyone for their own; overseers for a stream',
  query: pageQuery.extend({ principal: z.string().optional(), status: z.literal('active').optional() }),
  reply: pageOf(grantView),
})

export const revokeGrant = route({
  method: 'DELETE',
  path: '/v1/grants/{id}',
  summary: 'Revoke a grant',
  who: 'an approver of its actions, admin',
})
