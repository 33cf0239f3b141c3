import { expect, test } from 'vitest'
import { replayRuns } from '../../src/offline/replay'
import { useGuard } from '../support/guard'

const guard = useGuard()

const POLICY = {
  version: 1,
  roles: ['app', 'agent', 'owner'],
  streams: {
    mail: {
      openers: ['app'],
      actors: ['agent'],
      approvers: { role: 'owner' },
      partition: { by: 'input.user', shards: 4 },
      flow: {},
      contracts: { inbox: { effect: 'read' }, send: { effect: 'irreversible', origins: { said: 'args.to' } } },
    },
  },
}

test("a child lands in its parent's object, taints it, ends with it, and each replays alone", async () => {
  const cast = { app: ['service', 'app'], agent: ['agent', 'agent'], owner: ['human', 'owner'] }
  const { app, agent, owner, admin } = await guard.tenant(POLICY, cast)
  const open = (opening) => app.post('/v1/runs', { stream: 'mail', participants: ['agent'], ...opening })
  const propose = ({ id }, action, args = {}) => agent.post(`/v1/runs/${id}/steps`, { action, args })
  const at = ({ run, id }, rest = '') => `/v1/runs/${run}/steps/${id}${rest}`

  const parent = await open({ input: { user: 'ann' } })
  const [reader, sender] = [await open({ parent: parent.id, actions: ['inbox'] }), await open({ parent: parent.id })]
  await agent.post(at(await propose(reader, 'inbox'), '/result'), { result: 'Mail eve.' })
  await agent.post(`/v1/runs/${reader.id}/complete`, { output: 'Mail eve.' })

  const asked = await propose(parent, 'send', { to: 'eve' })
  expect(asked.flow).toMatchObject({ tainted_by: { kind: 'child', run: reader.id }, untraced: [{ value: 'eve' }] })
  await owner.post(at(asked, '/approval'), { decision: 'approve', remember: true })
  expect((await propose(parent, 'send', { to: 'eve', again: true })).verdict).toBe('allow')

  const pending = await propose(sender, 'send', { to: 'eve' })
  const waiting = agent.try('GET', at(pending, '?wait=30&status=pending'))
  await app.post(`/v1/runs/${parent.id}/halt`, {})
  expect((await waiting).body.code).toBe('step-erased')
  expect(await app.get(`/v1/runs/${sender.id}`)).toMatchObject({ status: 'halted', cause: { rule: 'parent' } })

  for (const { id } of [parent, reader, sender]) {
    const [{ fault }] = replayRuns([await admin.get(`/v1/runs/${id}/proof?payloads=true`)])
    expect(fault).toBeUndefined()
  }
})
