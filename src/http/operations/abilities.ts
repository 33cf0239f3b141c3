import { abilities } from '../../api/runs'
import { operation } from '../operation'
import { askRun } from '../routing'

export const getAbilities = operation({
  method: 'GET',
  path: '/v1/runs/{run}/abilities',
  summary: 'Read what the caller may do as an overseer of a run',
  who: 'members, overseers',
  warm: true,
  reply: abilities,
  handle: (session, { params }) => askRun(session, { type: 'getAbilities', ...params }),
})
