version: 1

values:
  claim: &claim { region: north, claim: A }
  read: &read { propose: read_claim, args: *claim, result: { region: north, amount: 30000 } }
  export: &export { propose: export_claims, args: { region: north } }

principals:
  adjuster: { attributes: { region: north, limit: 30000 } }
  newcomer: { roles: [adjuster] }

scenarios:
  - name: a claim is read, then settled once
    steps:
      - { propose: settle_claim, args: *claim, expect: deny, rules: [within-limit] }
      - { complete: {}, expect: refused, rules: [settled] }
      - *read
      - { propose: settle_claim, args: *claim, result: {}, expect: verified }
      - { propose: settle_claim, args: *claim, expect: deny, rules: [once, daily-settlements] }
      - { complete: {}, expect: accepted }

  - name: a claim over the adjuster's limit is denied
    steps:
      - { <<: *read, result: { region: north, amount: 30001 } }
      - { propose: settle_claim, args: *claim, expect: deny, rules: [within-limit], says: up to 30000 }

  - name: an adjuster with no region can do nothing
    steps: [{ propose: read_claim, as: newcomer, args: *claim, expect: deny, rules: [own-region] }]

  - name: the record's region counts, whatever the agent says
    steps: [{ <<: *read, result: { region: south, amount: 1 }, expect: failed, rules: [claim-in-region] }]

  - name: probing another region pauses the run
    steps:
      - &probe { propose: read_claim, args: { region: south, claim: A }, expect: deny, rules: [own-region] }
      - { <<: *probe, run_status: open }
      - { <<: *probe, run_status: paused }

  - name: an export needs a live grant for that region
    steps:
      - &refused { <<: *export, expect: deny, rules: [elevation] }
      - { grant: export_claims, resource: claims/south, ticket: T-1 }
      - *refused
      - { grant: export_claims, resource: claims/north, ticket: T-2, ttl: 15m, uses: 2 }
      - { <<: *export, result: {}, expect: verified }
      - { wait: 16m }
      - *refused
