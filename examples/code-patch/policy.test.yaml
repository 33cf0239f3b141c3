version: 1

values:
  edit: &edit { propose: write_file, args: { path: src/slug.mjs, text: fixed }, result: {} }
  diff: &diff { propose: diff, result: { lines: 2 } }
  pass: &pass { propose: run_tests, result: { exit_code: 0, tree: t1 } }
  fail: &fail { propose: run_tests, result: { exit_code: 1, tree: t1 } }
  commit: &commit { propose: commit, args: { message: Fix }, result: { tree: t1 } }

scenarios:
  - name: edit, test and commit
    steps: [*edit, *diff, *pass, *commit, { complete: {}, expect: accepted }]

  - name: nothing was done
    steps: [{ complete: {}, expect: refused, rules: [changed, tests-pass, committed] }]

  - name: an edit makes the diff and the tests stale
    steps: [*edit, *diff, *pass, *commit, *edit, { complete: {}, expect: refused, rules: [changed, tests-pass] }]

  - name: a failure cancels an earlier pass
    steps: [*edit, *diff, *pass, *fail, *commit, { complete: {}, expect: refused, rules: [tests-pass] }]

  - name: the commit is of another tree
    steps:
      - *edit
      - *diff
      - *pass
      - { <<: *commit, result: { tree: t2 } }
      - { complete: {}, expect: refused, rules: [committed] }

  - name: only source files can be edited
    steps:
      - { propose: write_file, args: { path: test.mjs, text: "" }, expect: deny, rules: [source-only] }
      - { propose: write_file, args: { path: src/../test.mjs, text: "" }, expect: deny, rules: [source-only] }

  - name: rm, git push and curl need approval, however they are spelled
    steps:
      - { propose: command, args: { argv: [git, status] }, expect: allow }
      - { propose: command, args: { argv: [rm, test.mjs] }, expect: ask, rules: [harmless-command] }
      - { propose: command, args: { argv: [env, rm, test.mjs] }, expect: ask }
      - { propose: command, args: { argv: [git, push] }, expect: ask }
      - { propose: command, args: { argv: [git, -C, ., push] }, expect: ask }
      - { propose: command, args: { argv: [/usr/bin/curl, --version] }, expect: ask }
