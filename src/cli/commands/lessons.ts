import type { Command, Group } from '../command'
import { COMMENT_OPTION, done, listing, remoteCommand } from '../remote'

const list = remoteCommand({
  summary: 'List lessons, accepted and pending',
  options: { stream: { type: 'string', value: 'NAME', help: 'Only in this stream' } },
  run: (guard, _, { stream }) =>
    listing(guard.list('GET /v1/lessons', { query: { stream } }), ['RUN', 'STATUS', 'LESSON'], (each) => [
      each.run,
      each.status,
      JSON.stringify(each.lesson),
    ]),
})

const review = (decision: 'approve' | 'reject', summary: string): Command =>
  remoteCommand({
    summary,
    args: ['RUN'],
    options: COMMENT_OPTION,
    async run(guard, [run], { comment }) {
      const reply = await guard.call('POST /v1/runs/{run}/lesson/review', {
        params: { run },
        body: { decision, comment },
      })
      return done(reply, `The lesson is ${reply.status}.`)
    },
  })

const withdraw = remoteCommand({
  summary: "Take a run's lesson out of the baseline",
  args: ['RUN'],
  async run(guard, [run]) {
    const reply = await guard.call('DELETE /v1/runs/{run}/lesson', { params: { run } })
    return done(reply, `The lesson is ${reply.status}.`)
  },
})

export default {
  summary: 'List, approve, reject and withdraw what runs add to memory',
  commands: {
    list,
    approve: review('approve', "Add a run's lesson to the baseline"),
    reject: review('reject', "Discard a run's lesson"),
    withdraw,
  },
} satisfies Group
