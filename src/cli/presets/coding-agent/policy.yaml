# Guards a coding agent through `interlock hook`. Ordinary work goes ahead, what cannot be undone asks an owner, and a
# change is done only once tests have passed. After editing this, run `interlock test`.
#
# `commands(args)` lists the commands in a shell text. Each has its `line`, less any quoted prose, and the paths that
# it `reads`, `changes` and `deletes`, after any `cd`. For file tools the hook gives `args.paths`.
version: 1
roles: [harness, coder, owner]
streams:
  coding:
    openers: [harness]
    actors: [coder]
    approvers: { role: owner }
    supervisors: [owner]
    ttl: 30d
    idle: 7d
    rate: { max: 30000, window: 1m }
    input:
      type: object
      properties:
        workspace: { type: string }
        home: { type: string }
        tree: { type: [string, "null"], description: The Git tree of the workspace before this work. }
      required: [workspace, home, tree]

    contracts:
      Bash:
        effect: irreversible
        executor: &harness { role: harness }
        timeout: 30d # The hook reports a call whose result never came, so the guard need not give it up.
        args:
          type: object
          properties: { command: { type: string }, cwd: { type: string }, home: { type: string } }
          required: [command, cwd]
        require:
          - &own-settings
            id: own-settings
            message: The hook's settings and keys, and Git's hooks, are for people to change.
            that: |-
              !(action == 'Bash' ? commands(args).map(c, c.changes).flatten() : args.paths).exists(path,
                path.contains('/.') && path.matches(
                  r'(?i)/\.(claude|codex|cursor|gemini)(/\*+.*|/(settings|hooks|config)[^/]*)?$|/\.interlock(/|$)|/\.git/(hooks|config)')
                || path.contains('/node_modules/interlock-guard'))

          - id: own-guard
            message: Only people operate the guard, or start an agent without it.
            that: |-
              !commands(args).exists(c,
                c.name.startsWith('interlock') && !c.line.matches(r'^\S+ (check|test|diff|schema|verify|help|--help|--version)\b')
                || c.name in ['claude', 'codex', 'gemini', 'cursor-agent'] && !c.line.matches(r' --(version|help)$')
                || c.name == 'git' && c.line.matches(r'(?i)^git config.* core\.(hookspath|fsmonitor) \S')
                || c.dynamic && c.args.exists(arg, arg.contains('INTERLOCK_') && arg.matches(r'\$\{?INTERLOCK_\w*KEY')))

          - &workspace
            id: workspace
            else: ask
            message: This changes something outside {{ input.workspace }} and /tmp, or at a path that cannot be worked out.
            that: |-
              (action == 'Bash' ? commands(args).map(c, c.changes).flatten() : args.paths).all(path,
                under(path, input.workspace)
                // A temporary file, but not all of /tmp, nor a folder there that holds the workspace or the home.
                || path.matches(r'^(/private|/var)?(/tmp|/var/folders/\w+/\w+/T)/(\*\*/)?\*?[^*?]')
                  && ![input.workspace, input.home].exists(own, under(own, '/tmp/' + path.split('/')[2]))
                // The agent's own notes, and caches.
                || under(path, input.home) && path.matches(r'/\.claude/(plans|projects/[^/]+/memory)/|/\.cache/[^*]'))

          - id: whole-workspace
            else: ask
            message: This deletes the whole workspace, or its Git history.
            that: |-
              !commands(args).map(c, c.deletes).flatten().exists(path,
                path in ['', '/*', '/**'].map(rest, input.workspace + rest)
                || path.startsWith(input.workspace + '/.') && path.matches(r'/\.\w?\w?[*?\[][^/]*$')
                || path.contains('/.git') && path.matches(r'/\.git(\*|/|$)') && !path.endsWith('.lock') && !path.startsWith('/tmp/')
                || under(path, input.workspace + '/.git') && !path.endsWith('.lock'))

          - id: git-history
            else: ask
            message: This discards uncommitted work, or rewrites history that others may have.
            that: |-
              !commands(args).exists(c, c.name == 'git' && [
                r'^git push.* (-\w*[fd]\w*|--force\S*|--delete|--mirror|--prune|[+:]\S+)( |$)',
                r'^git reset.* --hard',
                r'^git (checkout|switch).* (-f|--force|--discard-changes)( |$)',
                r'^git (checkout|restore|rm -\w*f\w*).* (\./?|\*|:/)( |$)',
                r'^git clean.* (-\w*f|--force)',
                r'^git branch.* (-\w*[Df]|--force)',
                r'^git (stash (drop|clear)|reflog (expire|delete)|filter-|update-ref -d|prune|gc.* --prune=|worktree remove.* -+f)'
              ].exists(pattern, c.line.matches(pattern))
                && !c.line.matches(r'^git (clean.* (-\w*n|--dry-run)|restore --staged \S+$)'))

          - &credentials
            id: credentials
            else: ask
            message: This reads a file that holds credentials.
            that: |-
              !(action == 'Bash' ? commands(args).map(c, c.reads).flatten() : args.paths).exists(path,
                path.contains('/.') && path.matches(
                  r'(?i)/\.(ssh|aws|azure|gnupg|kube|interlock|password-store|\w*_history|netrc|pgpass|npmrc|pypirc|git-credentials|vault-token|docker/config|config/(gh|gcloud)|cargo/credentials|claude/\.credentials|codex/auth|gemini/oauth)\b|/\.env(\.[\w.]+|\*)?$')
                  && !path.matches(r'\.(example|sample|template|dist|pub)$|/known_hosts$')
                || path.startsWith(input.home + '/.') && path.matches(r'/\.\w*[*?\[]')
                || path.matches(r'/(id_(rsa|ed25519|ecdsa|dsa)|credentials(\.json)?)$|^/etc/g?shadow|^/proc/.+/environ$'))

          - id: secrets
            else: ask
            message: This prints or packs up secrets.
            that: |-
              cel.bind(all, commands(args), !all.exists(c,
                c.line in ['env', 'printenv', 'set', 'export -p'] && !all.exists(next,
                  c.name in next.from && next.line.matches('^(e?grep|rg) ') && !next.line.matches('(?i)key|token|secret|pass|interlock|aws| -v'))
                || (c.name == 'printenv' || c.dynamic && c.name in ['echo', 'printf'])
                  && c.args.exists(arg, (c.name == 'printenv' ? '$' + arg : arg).matches(r'\$\{?[A-Z_]*(_KEY|TOKEN|SECRET|PASSWORD)\b'))
                || c.name in ['tar', 'zip', 'cp', 'grep', 'rg', 'rsync', 'scp'] && input.home in c.reads
                || c.name in ['gh', 'gcloud', 'aws', 'security'] && c.line.matches(
                  r'auth (token|print-)|configure (get|export)|get-secret-value|(find-\w+-password|dump-keychain)')))

          - id: downloaded-code
            message: Do not run a download unseen. Save it to a file, and read it first.
            that: |-
              !commands(args).exists(c, c.name == '' && c.from.exists(source, source in ['curl', 'wget', 'nc']))

          - id: unknown-command
            else: ask
            message: What this would run cannot be worked out. Write the command out plainly.
            that: |-
              !commands(args).exists(c, c.name == ''
                && !(c.from != [] && c.from.all(source, source in ['conda', 'mamba', 'micromamba', 'pyenv', 'rbenv', 'fnm', 'ssh-agent'])))

          - id: publish
            else: ask
            message: This publishes or deploys something.
            that: |-
              cel.bind(verbs, {
                'npm': '(un)?publish|deprecate', 'pnpm': 'publish', 'yarn': 'publish', 'bun': 'publish',
                'twine': 'upload', 'poetry': 'publish', 'uv': 'publish', 'flit': 'publish', 'hatch': 'publish', 'pdm': 'publish',
                'python': r'setup\.py.* upload', 'python3': r'setup\.py.* upload',
                'cargo': 'publish|yank', 'gem': 'push|yank', 'mvn': 'deploy', 'gradlew': 'publish',
                'docker': '(--)?push', 'podman': 'push', 'helm': 'push|install|upgrade',
                'gh': 'release (create|upload)|gist create|pr merge|repo (create|edit)',
                'wrangler': 'deploy|publish', 'vercel': 'deploy|--prod', 'netlify': 'deploy', 'fly': 'deploy', 'firebase': 'deploy',
                'terraform': 'apply', 'tofu': 'apply', 'pulumi': 'up', 'kubectl': 'apply'
              }, !commands(args).exists(c,
                c.name in verbs && c.line.matches(' (' + verbs[c.name] + ')( |$)') && !c.line.contains(' --dry-run')))

          - id: systems
            else: ask
            message: This can destroy data or stop services beyond the workspace.
            that: |-
              cel.bind(verbs, {
                'docker': 'prune|volume rm|down.* (-v|--volumes)|--privileged|-v /:\\S+', 'kubectl': 'delete|drain',
                'helm': 'uninstall|delete', 'terraform': '-?destroy', 'tofu': '-?destroy', 'pulumi': 'destroy',
                'aws': 'r[mb]|(delete|terminate)-\\S+|--delete', 'gcloud': 'delete|rm', 'gsutil': 'r[mb]', 'az': 'delete',
                'gh': 'delete|DELETE', 'rclone': 'delete|purge|sync', 'redis-cli': '(?i)flush(all|db)', 'wrangler': 'delete',
                'systemctl': 'stop|disable|mask|reboot|poweroff|halt', 'service': 'stop', 'crontab': '-r|-|[^-]\\S*',
                'apt': '(auto)?remove|purge', 'apt-get': '(auto)?remove|purge', 'kill': '-?1$', 'init': '0|6',
                'diskutil': 'erase\\w+', 'iptables': '-F|--flush', 'ufw': 'disable'
              }, !commands(args).exists(c,
                c.name in verbs && c.line.matches(' (' + verbs[c.name] + ')( |$)')
                || c.name == 'curl' && c.line.matches(' (-X ?|--request )DELETE') && !c.line.matches(r'localhost|127\.0\.0\.1')
                || c.name.startsWith('mkfs') || c.name in [
                  'mke2fs', 'mkswap', 'wipefs', 'blkdiscard', 'fdisk', 'sfdisk', 'sgdisk', 'parted', 'lvremove', 'umount',
                  'shutdown', 'reboot', 'poweroff', 'halt', 'killall5', 'userdel', 'deluser', 'usermod', 'passwd', 'dropdb']
                || c.name in ['psql', 'mysql', 'mariadb', 'mysqladmin', 'mongo', 'mongosh']
                  && args.command.matches(r'(?i)\b(drop|truncate|delete from)')))

          - id: send-after-reading
            else: ask
            message: This conversation has read text from outside, so an owner approves what it sends out.
            that: |-
              !tainted || !commands(args).exists(c,
                c.name in ['ssh', 'scp', 'sftp', 'ftp', 'nc', 'ncat', 'socat', 'telnet', 'mail', 'sendmail', 'dig', 'nslookup']
                || c.name in ['curl', 'wget', 'http'] && (c.dynamic || c.from != []
                  || !c.args.exists(arg, arg.contains('/') || arg.contains(':'))
                  || !c.args.all(arg, hosts(arg).all(host, host in ['localhost', '127.0.0.1']) || arg.startsWith('http') && said(arg)
                    && !c.line.matches(r' (-\w*[dFT]|--(data|form|json|upload|post))')))
                || c.name in ['git', 'gh', 'rsync', 'aws'] && c.line.matches(
                  r'^git (push|send-email)|^gh .*(create|comment|edit|review| -[XfF] )|^rsync .*:|^aws s3'))

        # The workspace is the user's own. What comes from the network is an outsider's.
        trusted: |-
          !commands(args).exists(c,
            c.name in ['curl', 'wget', 'http', 'lynx', 'w3m'] && !c.line.matches(r'^\S+( [^. ]+)* (https?://)?(localhost|127\.0\.0\.1)([:/]\S*)?( [^. ]+)*$')
            || c.name == 'gh' && c.line.matches('^gh (api|search|(issue|pr|gist|repo) (view|list|diff))'))

        # When files last changed and tests last ran, by outcome: ok, failed, unknown (the client gave no exit code) or
        # unreported. A test counts only where the exit code is its own, which `pytest | tail` hides, and where
        # no program that might change files comes after it.
        learn:
          work: |-
            cel.bind(runners, {
              'pytest': '', 'py.test': '', 'unittest': '', 'nosetests': '', 'tox': '', 'nox': '', 'runtests.py': '',
              'jest': '', 'vitest': '', 'mocha': '', 'rspec': '', 'phpunit': '', 'ctest': '',
              'npm': '( run| -\\S+)* (t|test(:\\S+)?)', 'pnpm': '( run| -\\S+)* test(:\\S+)?',
              'yarn': '( run| -\\S+)* test(:\\S+)?', 'bun': '( run)? test',
              'node': ' --test', 'deno': ' test', 'go': ' test', 'cargo': ' (test|nextest run)', 'dotnet': ' test',
              'mix': ' test', 'swift': ' test', 'rake': ' test', 'hatch': ' test', 'bazel': ' test', 'manage.py': ' test',
              'make': '.* (test|tests|check)', 'mvn': '.* (test|verify)', 'mvnw': '.* (test|verify)',
              'gradle': '.* (test|check)', 'gradlew': '.* (test|check)',
              'python': ' \\S*(runtests\\.py|bin/test|(manage|setup)\\.py test)',
              'python3': ' \\S*(runtests\\.py|bin/test|(manage|setup)\\.py test)'
            }, cel.bind(story, commands(args).map(c,
              c.decisive && c.name in runners && c.line.matches('^\\S+' + runners[c.name] + '( |$)')
                && c.folders.exists(folder, under(folder, input.workspace))
                && !c.line.matches(r' (-h|-V|--(help|version|co|collect-only|fixtures|markers|setup-plan|list\w*|no-run|notest|dry-run|if-present|passWithNoTests)|-DskipTests)( |$)|^make.* -n')
              ? 'test' : c.changes.exists(path, under(path, input.workspace) || path.startsWith('?')) ? 'change'
              : c.line.matches(r'^(echo|printf|true|exit|cd|ls|cat|head|tail|tee|grep|git (add|commit|status|diff|log|push))( |$)')
              ? '' : 'other'
            ).filter(kind, kind != ''),
            story != [] && story.reverse()[0] == 'test'
            ? ['change' in story ? {'change_before_test': result.started} : {},
               {'test_' + result.outcome: result.started, 'tree_' + result.outcome: result.tree}].merge()
            : 'change' in story ? {'change_' + result.outcome: result.finished} : {}))

      Edit: &edit
        effect: irreversible
        executor: *harness
        timeout: 30d
        trusted: true
        args: &paths
          type: object
          properties: { paths: { type: array, items: { type: string } } }
          required: [paths]
        require:
          - *own-settings
          - *workspace
          - {
              id: names-a-file,
              that: size(args.paths) > 0,
              else: ask,
              message: The file that this changes is not known.,
            }
        learn:
          work: |-
            result.outcome != 'failed' && args.paths.exists(path, under(path, input.workspace))
              ? {'change_' + result.outcome: result.finished} : {}
      Write: *edit
      MultiEdit: *edit
      NotebookEdit: *edit
      Delete: *edit
      apply_patch: *edit

      Read: &read
        effect: read
        executor: *harness
        timeout: 30d
        trusted: true
        args: *paths
        require: [*credentials]
      Grep: *read

      # The client's own bookkeeping. A subagent's calls come through the hook too.
      Glob: &harmless { effect: read, executor: *harness, timeout: 30d, trusted: true }
      LS: *harmless
      LSP: *harmless
      Agent: *harmless
      Task*: *harmless
      Todo*: *harmless
      Skill: *harmless
      ToolSearch: *harmless
      BashOutput: *harmless
      KillShell: *harmless
      AskUserQuestion: *harmless
      EnterPlanMode: *harmless
      ExitPlanMode: *harmless
      update_plan: *harmless
      spawn_agent: *harmless
      wait_agent: *harmless
      request_user_input*: *harmless

      WebSearch: { effect: read, executor: *harness, timeout: 30d }
      WebFetch:
        effect: read
        executor: *harness
        timeout: 30d
        require:
          - id: fetch-after-reading
            else: ask
            message: This conversation has read text from outside, and a URL can carry data out.
            that: |-
              !tainted || has(args.url) && (said(args.url) || args.url.matches(
                r'^https://(docs\.python\.org|developer\.mozilla\.org|nodejs\.org|docs\.rs|pkg\.go\.dev|stackoverflow\.com)/[^?]*$'))

      # Nothing is known of these but their names, and their results count as an outsider's text. Give the ones that
      # you use contracts of their own.
      mcp__*: &other
        effect: irreversible
        executor: *harness
        timeout: 30d
        args: { type: object }
        require:
          - id: risky-tool
            else: ask
            message: By its name, this tool destroys, publishes or runs something.
            that: |-
              !action.matches('(?i)delete|destroy|drop|remove|purge|publish|deploy|merge|exec|shell|run_?command|write_?file|edit_?file')
          - id: tool-after-reading
            else: ask
            message: This conversation has read text from outside, so an owner approves a tool that may send something.
            that: |-
              !tainted || action.matches('(?i)^mcp_.*_(get|list|search|read)(_|$)') && !action.matches('(?i)send|create|post|url')
      "*": *other

    done:
      - id: tests-pass
        # Where the client gives no exit code, a test run ends the work, unverified.
        when: |-
          cel.bind(changes, facts.work.filter(key, key.startsWith('change')),
            (changes != [] || has(output.tree) && output.tree != input.tree)
            && !(has(facts.work.test_unknown) && changes.all(key, facts.work[key] <= facts.work.test_unknown)))
        that: |-
          has(facts.work.test_ok)
          && facts.work.all(key, !(key.startsWith('change') || key == 'test_failed') || facts.work[key] <= facts.work.test_ok)
          && facts.work.tree_ok == (has(output.tree) ? output.tree : null)
        message: >-
          Files have changed, and no test run has passed since. Run the tests as the last command of a call, with no
          pipe and no `||` after it, and fix what fails.
