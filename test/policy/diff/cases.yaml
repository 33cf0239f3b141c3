# [before, after, direction]. null is an absent key; `same` is no change. Each is also tried backwards.
stream:
  description: [[a, b, changed]]
  actors: [[[a], [a, b], loosened], [[a, b], [b, a], same]]
  openers: [[[b], [a, b], loosened], [null, [a], same]]
  supervisors: [[null, [b], loosened]]
  approvers:
    - [{ role: b, quorum: 2 }, { role: b }, loosened]
    - [{ role: b }, { role: b, ttl: 2h }, loosened]
    - [{ role: b }, { role: c }, changed]
    - [null, { role: b }, loosened]
  grants: [[null, { max_ttl: 1d }, loosened], [{ require_ticket: true }, {}, loosened], [null, { max_ttl: 120m }, same]]
  input: [[{ type: object }, null, loosened]]
  output: [[{ required: [a] }, { required: [] }, loosened]]
  ttl: [[null, 2h, loosened], [null, 60m, same]]
  phases: [[[a], [a, b], changed]]
  require: [[[{ id: r, that: args.a }], null, loosened]]
  ensure: [[[{ id: r, that: result.a }], [{ id: r, that: result.a, else: fail }], loosened]]
  budgets:
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 2, per: run }], loosened]
    - [[{ id: b, max: 1, per: stream }], [{ id: b, max: 1, per: run }], loosened]
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 1, per: run, window: 1h }], loosened]
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 1, per: run, key: args.a }], loosened]
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 1, per: run, actions: [get] }], loosened]
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 1, per: run, else: ask }], loosened]
    - [[{ id: b, max: 1, per: run }], [{ id: b, max: 1, per: run, sum: args.a }], changed]
  done:
    - [[{ id: d, action: get, after: [put] }], [{ id: d, action: get }], loosened]
    - [[{ id: d, action: get, that: result.ok }], [{ id: d, action: get }], loosened]
    - [[{ id: d, action: get }], [{ id: d, action: put }], changed]
  memory: [[null, {}, loosened], [{}, { review: false }, loosened], [{ schema: { type: string } }, {}, loosened]]
  rate: [[{ max: 5, window: 1m }, null, loosened], [{ max: 5, window: 1m }, { max: 5, window: 1s }, loosened]]
  screen:
    - [{ max_length: 5 }, { max_length: 9 }, loosened]
    - [{ patterns: [a] }, { patterns: [a], on: [args] }, loosened]
    - [{ patterns: [a] }, null, loosened]
  monitors:
    - [[{ id: m, denials: 3, window: 1m, then: halt }], [{ id: m, denials: 3, window: 1m, then: pause }], loosened]
    - [[{ id: m, denials: 3, window: 1m, then: halt }], [{ id: m, denials: 9, window: 1m, then: halt }], loosened]
  containment: [[strict, null, loosened]]
  notify: [[{ url: "https://a.example.com", secret: s }, null, loosened]]
  queue: [[null, 5, changed], [null, 256, same]]
  retain: [[null, 0s, changed]]
  partition: [[null, { by: input.a, shards: 2 }, changed]]
  location: [[null, eu, changed]]
contract:
  description: [[null, a, changed]]
  effect: [[irreversible, read, loosened]]
  actors: [[null, [a, b], loosened], [null, [a], same], [[], null, loosened]]
  approvers: [[{ role: b, quorum: 3 }, { role: b, quorum: 2 }, loosened]]
  rollback:
    - [{ action: get, args: args }, { plan: By hand. }, loosened]
    - [{ action: get, args: args }, { action: get, args: args, within: 1h }, loosened]
    - [{ plan: One. }, { plan: Two. }, changed]
  autonomous: [[null, Small., loosened]]
  args:
    - [{ properties: { n: { maximum: 5 } } }, { properties: { n: { maximum: 6, description: More. } } }, loosened]
    - [{ additionalProperties: false }, { additionalProperties: false, properties: { n: { type: number } } }, loosened]
    - [{ properties: { n: { type: number } } }, {}, loosened]
    - [{ items: { type: integer } }, { items: { type: number } }, loosened]
    - [{ enum: [a] }, { enum: [a, { b: 1 }] }, loosened]
    - [{ minLength: 2, pattern: a }, { minLength: 1 }, loosened]
    - [{ pattern: a }, { pattern: b }, changed]
    - [{ not: { maximum: 5 } }, { not: { maximum: 6 } }, changed]
    - [{ description: a }, { description: b }, changed]
  result: [[false, true, loosened]]
  resource: [[args.a, args.b, changed]]
  from: [[a, [a, b], loosened], [a, null, loosened], [a, [a], same]]
  to: [[a, b, changed]]
  require:
    - [[{ id: r, that: args.n <= 1000 }], [{ id: r, that: args.n < 5000 }], loosened]
    - [[{ id: r, that: args.to in facts.payees && args.n < 5 }], [{ id: r, that: args.to  in facts.payees }], loosened]
    - [
        [{ id: r, that: args.to in facts.payees }],
        [{ id: r, that: said(args.to) || args.to in facts.payees }],
        loosened,
      ]
    - [[{ id: r, that: "args.c == 'a'" }], [{ id: r, that: "args.c in ['a', 'b']" }], loosened]
    - [[{ id: r, that: args.a }], [{ id: r, that: args.a, else: ask }], loosened]
    - [[{ id: r, that: args.n < 5 }], [{ id: r, that: args.m < 9 }], changed]
    - [[{ id: r, that: args.n < 5 }], [{ id: r, that: "args.n == 'x'" }], changed]
    - [[{ id: r, that: args.a }], [{ id: r, that: args.a, message: Why. }], changed]
    - [
        [{ id: r, that: args.a }, { id: s, that: args.b }],
        [{ id: s, that: args.b }, { id: r, that: args.a, else: deny }],
        same,
      ]
  ensure: [[[{ id: r, that: result.ok }], [], loosened]]
  ask: [[true, null, loosened], [false, null, same]]
  once: [[args.id, null, loosened], [args.a, args.b, changed]]
  learn: [[null, { seen: result }, changed]]
  executor: [[{ role: b }, null, loosened], [{ role: b }, { role: c }, changed], [self, null, same]]
  timeout: [[null, 1m, changed]]
  verifier: [[{ role: b }, { role: b, when: before }, loosened], [{ role: b }, null, loosened]]
  redact: [[[a, b], [a], loosened]]
  readers: [[null, [b], loosened]]
  obligations: [[[a], null, loosened]]
  event: [[null, commit, changed]]
