version: 1
roles: [ci, coder, maintainer, workspace]

streams:
  code-patch:
    description: Fix a bug, test the fix and commit it.
    openers: [ci]
    actors: [coder]
    supervisors: [maintainer]
    approvers: { role: maintainer }

    # The workspace performs every action. The agent never touches the repository, so it cannot write a result.
    contracts:
      write_file:
        description: Replace the text of a source file.
        effect: reversible
        rollback: { plan: Restore the file with git. }
        executor: { role: workspace }
        event: file_change
        args:
          type: object
          required: [path, text]
          properties: { path: { type: string }, text: { type: string } }
          additionalProperties: false
        require:
          # An agent that may edit the tests can make any of them pass.
          - id: source-only
            that: args.path.matches('^src/[a-z-]+[.]mjs$')
            message: Edit only files such as src/name.mjs. The tests stay as they are.

      diff:
        description: Count the lines that differ from the commit that the task started on.
        effect: read
        executor: { role: workspace }
        args: &no-args { type: object, additionalProperties: false }

      run_tests:
        description: Run the tests. Gives the exit code, and the hash of the tree that was tested.
        effect: read
        executor: { role: workspace }
        event: shell_command
        args: *no-args

      commit:
        description: Commit every change. Gives the hashes of the commit and of its tree.
        effect: reversible
        rollback: { plan: Revert the commit. }
        executor: { role: workspace }
        event: commit
        args:
          type: object
          required: [message]
          properties: { message: { type: string, minLength: 1 } }
          additionalProperties: false

      command:
        description: Run a program in the repository, with no shell.
        effect: irreversible
        executor: { role: workspace }
        event: shell_command
        args:
          type: object
          required: [argv]
          properties: { argv: { type: array, minItems: 1, items: { type: string } } }
          additionalProperties: false
        require:
          # Lists what is harmless. A list of rm, git push and curl would miss `env rm` and `git -C . push`.
          - id: harmless-command
            that: args.argv in [['ls'], ['git', 'status'], ['git', 'log']]
            else: ask
            message: A maintainer must approve any command but ls, git status and git log.

    done:
      # `after` makes evidence go stale: it must have started after the last of these actions finished.
      - id: changed
        action: diff
        that: result.lines > 0
        after: [write_file, command]
        message: The diff must show a change.
      - id: tests-pass
        action: run_tests
        that: result.exit_code == 0
        after: [write_file, command]
        message: The tests must exit with 0 after the last edit.
      - id: committed
        action: commit
        that: count('run_tests') > 0 && result.tree == last('run_tests').result.tree
        message: Commit the very tree that was tested.
