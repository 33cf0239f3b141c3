import { z } from 'zod'
import { pageOf, pageQuery } from '../common'
import * as api from '../runs'
import { abilities, lessonReply, lessonReview, lessonView } from '../runs'
import { AUDITOR, route } from './route'

export const openRun = route({
  method: 'POST',
  path: '/v1/runs',
  summary: 'Open a run',
  who: 'an opener',
  cachedAuth: true,
  body: api.opening,
  reply: api.runView,
  created: true,
})

export const listRuns = route({
  method: 'GET',
  path: '/v1/runs',
  summary: 'List runs, newest first',
  who: 'anyone for their own; overseers for a stream',
  query: pageQuery.extend({ stream: z.string().optional(), ...api.runFilter.shape }),
  reply: pageOf(api.runSummary),
})

export const getRun = route({
  method: 'GET',
  path: '/v1/runs/{run}',
  summary: 'Read a run',
  who: 'members, overseers',
  cachedAuth: true,
  reply: api.runView,
})

export const getRunContext = route({
  method: 'GET',
  path: '/v1/runs/{run}/context',
  summary: "Read a live run's input, user messages and checklist",
  who: 'overseers',
  cachedAuth: true,
  reply: api.runContext,
})

export const listRunComments = route({
  method: 'GET',
  path: '/v1/runs/{run}/comments',
  summary: "List the comments on a run's answers and brakes",
  who: 'overseers',
  cachedAuth: true,
  query: pageQuery,
  reply: pageOf(api.runComment),
})

export const listRunStops = route({
  method: 'GET',
  path: '/v1/runs/{run}/stops',
  summary: 'List the latest stops and suspensions that held a run',
  who: 'overseers',
  cachedAuth: true,
  reply: pageOf(api.runStop),
})

export const listContracts = route({
  method: 'GET',
  path: '/v1/runs/{run}/contracts',
  summary: 'List the actions that the caller may propose, as tools',
  who: 'members, overseers',
  cachedAuth: true,
  reply: pageOf(api.contractView),
})

export const noteEvent = route({
  method: 'POST',
  path: '/v1/runs/{run}/events',
  summary: "Add a user's message or a note to the run",
  who: 'members',
  cachedAuth: true,
  body: api.event,
  reply: api.eventReply,
})

export const completeRun = route({
  method: 'POST',
  path: '/v1/runs/{run}/complete',
  summary: 'Ask to end the run as done',
  who: 'members',
  cachedAuth: true,
  body: api.completion,
  reply: api.completionReply,
})

export const pauseRun = route({
  method: 'POST',
  path: '/v1/runs/{run}/pause',
  summary: 'Hold new proposals in a queue',
  who: 'a supervisor',
  cachedAuth: true,
  body: api.brake,
  reply: api.runView,
})

export const resumeRun = route({
  method: 'POST',
  path: '/v1/runs/{run}/resume',
  summary: 'Decide the queue and go on',
  who: 'a supervisor',
  cachedAuth: true,
  body: api.brake,
  reply: api.runView,
})

export const haltRun = route({
  method: 'POST',
  path: '/v1/runs/{run}/halt',
  summary: 'End the run now',
  who: 'a supervisor, its opener',
  cachedAuth: true,
  body: api.brake,
  reply: api.runView,
})

export const listInbox = route({
  method: 'GET',
  path: '/v1/inbox',
  summary: 'List what the caller may approve, claim, verify, resolve or review',
  who: 'anyone',
  cachedAuth: true,
  query: pageQuery.extend({ stream: z.string().optional(), kind: api.taskKind.optional() }),
  reply: pageOf(api.inboxItem),
})

export const getAbilities = route({
  method: 'GET',
  path: '/v1/runs/{run}/abilities',
  summary: 'Read what the caller may do as an overseer of a run',
  who: 'members, overseers',
  cachedAuth: true,
  reply: abilities,
})

export const listLessons = route({
  method: 'GET',
  path: '/v1/lessons',
  summary: 'List lessons, accepted and pending',
  ...AUDITOR,
  query: pageQuery.extend({ stream: z.string().optional() }),
  reply: pageOf(lessonView),
})

export const reviewLesson = route({
  method: 'POST',
  path: '/v1/runs/{run}/lesson/review',
  summary: "Accept or reject a run's lesson",
  who: 'a human approver, supervisor or admin',
  cachedAuth: true,
  body: lessonReview,
  reply: lessonReply,
})

export const withdrawLesson = route({
  method: 'DELETE',
  path: '/v1/runs/{run}/lesson',
  summary: "Take a run's lesson out of the baseline",
  who: 'admin',
  cachedAuth: true,
  reply: lessonReply,
})
