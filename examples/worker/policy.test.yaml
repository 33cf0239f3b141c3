version: 1

scenarios:
  - name: an order is refunded once
    steps:
      - { propose: refund, args: { order: A-1, euros: 20 }, result: {}, expect: verified }
      - { propose: refund, args: { order: A-1, euros: 20 }, expect: deny, rules: [once] }

  - name: a large refund can be approved hours later
    steps:
      - { propose: refund, args: { order: A-1, euros: 200 }, expect: ask, rules: [large] }
      - { wait: 20h }
      - { approve: refund, result: {}, expect: verified }
