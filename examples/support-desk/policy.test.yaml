version: 1

values:
  ticket: &ticket { shop: acme, charge: ch_1 }

scenarios:
  - name: the ticket's charge is refunded once, and no other
    input: *ticket
    steps:
      - { complete: {}, expect: refused, rules: [refunded] }
      - { propose: refund, args: { charge: ch_2, cents: 500 }, expect: deny, rules: [own-charge] }
      - { propose: refund, args: { charge: ch_1, cents: 500 }, result: { id: re_1 }, expect: verified }
      - { propose: refund, args: { charge: ch_1, cents: 500 }, expect: deny, rules: [once] }
      - { propose: post, args: { text: Refunded. }, result: { ok: true }, expect: verified }
      - { complete: {}, expect: accepted }

  - name: a refund past the daily budget, and any merge, waits for a lead
    input: *ticket
    steps:
      - { propose: refund, args: { charge: ch_1, cents: 50001 }, expect: ask, rules: [daily-refunds] }
      - { propose: merge, args: { number: 7 }, expect: ask, rules: [ask] }
