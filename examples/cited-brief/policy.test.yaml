version: 1

values:
  look-up:
    &look-up {
      propose: look_up,
      args: { source: march },
      result: { title: March, text: Checkout failed for 47 minutes. },
    }
  claim: &claim { text: It was long., source: march, quote: Checkout failed for 47 minutes }

scenarios:
  - name: a claim quotes a source that was looked up
    steps: [*look-up, { complete: { output: { claims: [*claim] } }, expect: accepted }]

  - name: each invented source is named
    steps:
      - *look-up
      - complete: { output: { claims: [*claim, { <<: *claim, source: april }, { <<: *claim, source: may }] } }
        expect: refused
        rules: [looked-up]
        says: "citations: april, may."

  - name: a failed look-up does not count
    steps:
      - { propose: look_up, args: { source: march }, error: Not found., expect: failed }
      - { complete: { output: { claims: [*claim] } }, expect: refused, rules: [looked-up] }

  - name: a look-up in another run does not count
    steps:
      - *look-up
      - { open: second }
      - { complete: { output: { claims: [*claim] } }, expect: refused, rules: [looked-up] }

  - name: a quote must be exact
    steps:
      - *look-up
      - complete: { output: { claims: [{ <<: *claim, quote: Checkout failed for 74 minutes }] } }
        expect: refused
        rules: [quoted-exactly]
