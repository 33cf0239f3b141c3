import { HOUR, MINUTE } from '../../src/base/duration'
import { sha256 } from '../../src/base/hash'

const outside = { effect: 'irreversible', executor: { role: 'runner' } }
const ensure = [{ id: 'ok', that: 'result.ok' }]
const rollback = { action: 'refund', args: "{'id': args.id}" }
const odd = { id: 'odd', that: "args.id != 1 && (int(args.id) + count('look')) % 2 == 0", else: 'ask' }
const early = { id: 'early', that: "count('look') < 2" }
const checked = { ensure, verifier: { role: 'checker', when: 'both' } }

/** A stream in which a step can reach every status. */
export const VARIED = {
  phases: ['open', 'shut'],
  budgets: [{ id: 'cap', actions: ['pay'], max: 4, per: 'stream', window: '1h', else: 'ask' }],
  contracts: {
    look: { effect: 'read', ensure: [{ ...ensure[0], else: 'fail' }] },
    pay: {
      ...outside,
      once: 'args.id',
      ensure,
      rollback,
      require: [odd, early],
      approvers: { role: 'boss', quorum: 2 },
    },
    refund: { ...outside, once: 'args.id' },
    file: { ...outside, verifier: { role: 'filing', when: 'after' } },
    publish: { ...outside, ...checked, rollback, require: [odd, early], to: 'shut' },
    call: { effect: 'irreversible', executor: { http: { url: 'https://api.example' } }, require: [odd] },
    vetted: {
      effect: 'irreversible',
      executor: { http: { url: 'https://api.example' } },
      verifier: { role: 'auditing', when: 'before' },
    },
  },
}

/** Makes seeded calls on one run of `VARIED`, mostly those that a step's status invites. Yields after each. */
export function* walk({ simulator, open, send }, seed: number, length: number) {
  let drawn = 0
  const pick = (...options) => options[Number.parseInt(sha256(`${seed}/${drawn++}`).slice(0, 8), 16) % options.length]
  simulator.addPrincipal({ id: 'second', kind: 'human', roles: ['boss'] })
  for (const id of ['auditing', 'filing']) simulator.addPrincipal({ id, kind: 'service', roles: [id] })
  const run = open()
  const steps: string[] = []
  const focus = pick('pay', 'pay', 'publish', 'publish', 'file', 'call', 'vetted')

  function move(step: string) {
    const { status, verdict, action, contract } = run.now({ id: step })
    const on = (who, type, fields = {}) => run.as(who, type, { step, ...fields })
    const report = () => {
      const outcome = pick(
        { result: { ok: true } },
        { result: { ok: true } },
        { result: { ok: false } },
        { error: 'No.' },
        { unknown: '?' },
      )
      if (action !== 'call' && action !== 'vetted') return on(action === 'look' ? 'agent' : 'runner', 'result', outcome)
      return simulator.decide([{ caller: null, command: { type: 'executed', run: run.id, step, ...outcome } }])
    }
    const resolve = () =>
      on(
        'boss',
        'resolve',
        pick(
          { outcome: 'verified', result: { ok: true } },
          { outcome: 'failed' },
          { outcome: 'failed', release: true },
        ),
      )
    const edit = { decision: 'edit', args: { id: pick(1, 2, 3) } }
    const approve = () =>
      on(
        pick('boss', 'second'),
        'approval',
        pick({ decision: 'approve' }, { decision: 'approve' }, edit, { decision: 'reject' }),
      )
    const verify = () =>
      on({ vetted: 'auditing', file: 'filing' }[action] ?? 'checker', 'verification', {
        decision: 'agree',
        contract,
        ...pick({}, {}, {}, {}, { decision: 'refuse' }, { contract: 'other' }),
        when: verdict === 'allow' ? 'after' : 'before',
      })
    const rollBack = () => on('boss', 'rollback')
    const invited = {
      pending: approve,
      verifying: verify,
      allowed: () => on('runner', 'claim'),
      running: report,
      verified: pick(resolve, rollBack),
    }
    const other = pick(report, resolve, resolve, rollBack, () => on('boss', 'cancel'))
    const act = pick(true, true, true, false) ? (invited[status] ?? other) : other
    return pick(true, false, false) ? unverified(act) : act()
  }

  /** The verifier's agreement lapses for as long as this takes. */
  function unverified(act) {
    const checker = simulator.principals.get('checker')
    simulator.addPrincipal({ ...checker, status: 'suspended' })
    const reply = act()
    simulator.addPrincipal(checker)
    return reply
  }

  function disturb() {
    pick(
      () => simulator.advance(pick(MINUTE, 10 * MINUTE, 25 * HOUR)),
      () => run.as('boss', 'pause'),
      () => run.as('boss', 'resume'),
      () => run.as('boss', 'resume'),
      () => send('boss', { type: 'inbox', limit: 100 }),
    )()
  }

  for (let turn = 0; turn < length; turn++) {
    const kind = steps.length === 0 ? 'propose' : pick('propose', 'disturb', 'move', 'move', 'move', 'move')
    const proposal = () => run.propose(pick('look', focus, focus), { id: pick(1, 2, 3) })
    const reply = kind === 'propose' ? proposal() : kind === 'move' ? move(pick(...steps.slice(-3))) : disturb()
    if (reply?.id && !steps.includes(reply.id)) steps.push(reply.id)
    yield
  }
}
