import { route } from './route'
import { listInbox } from './runs'

export const openRunSocket = route({
  method: 'GET',
  path: '/v1/runs/{run}/socket',
  summary: "Open a WebSocket that takes a run's batches, and pushes changes to the caller's steps",
  who: 'members, overseers',
  cachedAuth: true,
})

export const openInboxSocket = route({
  method: 'GET',
  path: '/v1/inbox/socket',
  summary: "Open a WebSocket that says when the caller's inbox has something new",
  who: 'anyone',
  query: listInbox.query.omit({ cursor: true, limit: true }),
})
