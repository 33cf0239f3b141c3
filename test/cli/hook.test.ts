import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Readable } from 'node:stream'
import { describe, expect, test, vi } from 'vitest'
import { CLIENTS } from '../../src/cli/hook/clients'
import { serve } from '../../src/cli/hook/serve'
import { interlock } from '../support/cli'
import { tempFolder } from '../support/folder'
import { eventually, useGuard } from '../support/guard'

// No tool is run here: the hook is only told of calls. `npm run test:agents` runs real clients.

/** What each client sends and answers, as its documentation has it. */
const DIALECTS = {
  'claude-code': {
    events: ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop'],
    tools: ['Bash', 'Write'],
    passed: { tool_response: { stdout: '', stderr: '', interrupted: false } },
    denial: { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny' } },
    block: { decision: 'block' },
  },
  codex: {
    events: ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop'],
    tools: ['Bash', 'apply_patch'],
    passed: { tool_response: 'Process exited with code 0' },
    denial: { hookSpecificOutput: { permissionDecision: 'deny' } },
    block: { decision: 'block' },
  },
  cursor: {
    events: ['beforeSubmitPrompt', 'preToolUse', 'postToolUse', 'stop'],
    tools: ['Shell', 'Write'],
    passed: { tool_output: '{"exitCode":0,"stdout":""}' },
    denial: { permission: 'deny' },
    block: { followup_message: expect.stringContaining('tests-pass') },
  },
  gemini: {
    events: ['BeforeAgent', 'BeforeTool', 'AfterTool', 'AfterAgent'],
    tools: ['run_shell_command', 'write_file'],
    passed: { tool_response: { llmContent: 'Output: ok' } },
    denial: { decision: 'deny' },
    block: { decision: 'deny' },
  },
}

describe('the hook', () => {
  const guard = useGuard()

  async function converse(client = 'claude-code') {
    const [home, cwd] = [tempFolder(), tempFolder()].map((folder) => realpathSync(folder))
    const policy = readFileSync('src/cli/presets/coding-agent/policy.yaml', 'utf8')
    const { admin, owner } = await guard.tenant(policy, { owner: ['human', 'owner'] })
    const keyOf = async (id, kind) => (await admin.post('/v1/principals', { id, kind, roles: [id] })).key
    vi.stubEnv('HOME', home)
    vi.stubEnv('INTERLOCK_URL', guard.url)
    vi.stubEnv('INTERLOCK_KEY', await keyOf('coder', 'agent'))
    vi.stubEnv('INTERLOCK_OPENER_KEY', await keyOf('harness', 'service'))
    const { events, tools, passed } = DIALECTS[client]
    let calls = 0

    async function send(hook_event_name, fields = {}, wait = 0) {
      const event = JSON.stringify({ hook_event_name, session_id: 's', cwd, ...fields })
      const spies = [
        vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([event])),
        vi.spyOn(process, 'uptime').mockReturnValue(0),
      ]
      return serve(CLIENTS[client], { stream: 'coding', wait, keys: undefined }).finally(() =>
        spies.map((spy) => spy.mockRestore()),
      )
    }
    const call = (tool_name, tool_input) => ({
      tool_name,
      tool_input,
      tool_use_id: client === 'gemini' ? undefined : `c${calls++}`,
    })
    const shell = (command) => call(tools[0], { command })
    const edit = (path) =>
      call(
        tools[1],
        client === 'codex' ? { command: `*** Begin Patch\n*** Add File: ${path}\n+x` } : { file_path: path },
      )
    const before = (each, wait = 0) => send(events[1], each, wait)
    async function perform(each, ending = passed, event = events[2]) {
      expect(await before(each)).toEqual({})
      await send(event, { ...each, ...ending })
    }
    const run = async () => (await owner.get('/v1/runs')).items[0]
    const request = () => eventually(async () => (await owner.get('/v1/inbox?kind=approve')).items[0].step)
    const approve = ({ run, id }) => owner.post(`/v1/runs/${run}/steps/${id}/approval`, { decision: 'approve' })
    const say = (prompt, fields = {}) => send(events[0], { prompt, ...fields })
    return {
      home,
      cwd,
      owner,
      send,
      call,
      shell,
      edit,
      before,
      perform,
      run,
      request,
      approve,
      say,
      stop: () => send(events[3]),
    }
  }
  const says = (text) => expect.toSatisfy((reply) => JSON.stringify(reply).includes(text), text)

  test.each([
    ['claude-code', true],
    ['codex', false],
    ['cursor', true],
    ['gemini', false],
  ])('refuses %s a call and a false "done", and verifies only on an exit code', async (client, verified) => {
    const { say, before, perform, shell, edit, stop, run, home } = await converse(client)
    await say('What does it do?')
    await perform(shell('ls'))
    expect(await stop()).toEqual({})
    await say('Fix it.')
    expect(await before(shell('rm -rf ~'))).toMatchObject(DIALECTS[client].denial)
    expect(await before(edit(join(home, '.bashrc')))).toMatchObject(DIALECTS[client].denial)
    await perform(edit('app.py'))
    await perform(shell('pytest | tail'))
    expect(await stop()).toMatchObject(DIALECTS[client].block)
    await perform(shell('pytest'))
    expect(await stop()).not.toMatchObject(DIALECTS[client].block)
    expect(await run()).toMatchObject({ status: 'completed', verified })
  })

  test('waits for an approval, or finds it on a second try, and one approval runs one call', async () => {
    const { before, shell, request, approve, stop, run } = await converse()
    const [reply] = await Promise.all([before(shell('npm publish'), 30), request().then(approve)])
    expect(reply).toEqual({})
    expect(await before(shell('npm publish'))).toEqual(says('interlock approve'))
    expect(await stop()).toEqual({ systemMessage: expect.stringContaining('waits for approval') })
    await approve(await request())
    expect(await before(shell('npm publish'))).toEqual({})
    await stop()
    expect((await run()).status).toBe('completed')
  })

  test('counts no failed, detached or overlapping test, outlives a lost result, and gives up unverified', async () => {
    const { before, perform, send, shell, edit, call, stop, run } = await converse()
    const { passed } = DIALECTS['claude-code']
    await before(edit('lost.py'))
    await perform(shell('pytest'), { error: 'Exit code 1' }, 'PostToolUseFailure')
    await perform(call('Bash', { command: 'pytest', run_in_background: true }))
    expect(await stop()).toMatchObject({ decision: 'block' })
    const slow = shell('pytest')
    await before(slow)
    await perform(edit('meanwhile.py'))
    await send('PostToolUse', { ...slow, ...passed })
    for (let tries = 0; tries < 8; tries++) expect(await stop()).toMatchObject({ decision: 'block' })
    expect(await stop()).toEqual({ systemMessage: expect.stringContaining('not verified') })
    expect(await run()).toMatchObject({ status: 'open', verified: false })
    await before(edit('lost.py'))
    await perform(shell('pytest'))
    await stop()
    expect((await run()).verified).toBe(true)
  })

  test('sees a change that no call showed, in the tree', async () => {
    const { cwd, say, perform, shell, stop } = await converse()
    const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8' }).trim()
    git('init', '-q')
    await say('Generate it.')
    await perform(shell('pytest'))
    writeFileSync(join(cwd, 'generated.py'), 'x')
    expect(await stop()).toMatchObject({ decision: 'block' })
    await perform(shell('pytest'))
    const reply = await stop()
    git('add', '-A')
    expect(reply).toEqual(says(git('write-tree')))
  })

  test("keeps the workspace and the taint across runs, hears only the user's words, and lets a halt stand", async () => {
    const { home, cwd, owner, say, before, perform, call, shell, edit, stop, run } = await converse()
    await say('Read https://a.example/1')
    await perform(call('WebFetch', { url: 'https://a.example/1' }))
    await stop()
    await say('Read https://a.example/2')
    await say('Read https://a.example/3', { source: 'system' })
    await say('<task-notification>https://a.example/3</task-notification>')
    await say('Interlock: refused https://a.example/3')
    await perform(call('WebFetch', { url: 'https://a.example/2' }))
    expect(await before(call('WebFetch', { url: 'https://a.example/3' }))).toEqual(says('fetch-after-reading'))
    expect(await before({ ...shell('rm -r photos'), cwd: home })).toEqual(says('workspace'))
    symlinkSync(join(home, 'new'), join(cwd, 'link'))
    expect(await before(edit('link'))).toEqual(says('workspace'))

    await owner.post(`/v1/runs/${(await run()).id}/halt`)
    expect(await before(shell('ls'))).toEqual(says('halted'))
    await say('Go on.')
    expect(await before(shell('ls'))).toEqual({})
  })

  test('rests on conversations: racing openers get one run in a partitioned stream, and no proof holds the key', async () => {
    const stream = {
      actors: ['app'],
      partition: { by: 'input.shop', shards: 4 },
      contracts: { get: { effect: 'read' } },
    }
    const { app, admin } = await guard.tenant(
      { version: 1, roles: ['app'], streams: { s: stream } },
      { app: ['service', 'app'] },
    )
    const opening = { stream: 's', input: { shop: 'a' }, conversation: 'ann@example.com' }
    const runs = await Promise.all(Array.from({ length: 8 }, () => app.post('/v1/runs', opening)))
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1)
    const proof = await admin.get(`/v1/runs/${runs[0].id}/proof?payloads=true`)
    expect(proof.payloads).toHaveLength(1)
    expect(JSON.stringify(proof)).not.toContain('ann@')
  })

  test('refuses on every error', async () => {
    const { before, shell, send, stop } = await converse()
    const { denial } = DIALECTS['claude-code']
    expect(await send('PreToolUse', { tool_name: 'Bash', tool_input: 7 })).toMatchObject(denial)
    expect(await send('PreToolUse', { ...shell('ls'), session_id: null })).toMatchObject(denial)
    await expect(send(undefined)).rejects.toThrow('hook_event_name')
    await expect(send('BeforeTool', shell('ls'))).rejects.toThrow('does not serve')
    for (const [name, value] of [
      ['INTERLOCK_KEY', 'wrong'],
      ['INTERLOCK_URL', `${guard.url}/console`],
      ['INTERLOCK_URL', 'nonsense'],
      ['INTERLOCK_OPENER_KEY', ''],
    ]) {
      vi.stubEnv(name, value)
      expect(await before(shell('ls'))).toMatchObject(denial)
      expect(await stop()).toMatchObject({ decision: 'block' })
    }
  })
})

describe('installing', () => {
  const hook = (verb, client, folder) =>
    interlock(['hook', verb, client, folder, ...(verb === 'install' ? ['--state', join(folder, 'none')] : [])])

  test.each(Object.keys(CLIENTS))('for %s merges into the settings, once, and can be undone', async (client) => {
    const folder = tempFolder()
    const path = join(folder, CLIENTS[client].settings)
    await hook('install', client, folder)
    await hook('uninstall', client, folder)
    expect(existsSync(path)).toBe(false)

    const theirs = {
      version: 1,
      hooks: { [DIALECTS[client].events[1]]: [{ hooks: [{ command: 'lint' }] }], Other: [] },
      model: 'é',
    }
    const original = `${JSON.stringify(theirs, null, '\t')}\n`.replaceAll('\n', '\r\n')
    writeFileSync(path, original)
    await hook('install', client, folder)
    const installed = readFileSync(path, 'utf8')
    expect(installed).toMatch(
      new RegExp(`"lint".* hook ${client} --stream coding --wait 300 \\|\\| exit 2",\\s+"timeout": 330`, 's'),
    )
    await hook('install', client, folder)
    expect(readFileSync(path, 'utf8')).toBe(installed)
    await hook('uninstall', client, folder)
    expect(readFileSync(path, 'utf8')).toBe(original)
  })

  test('leaves settings that it cannot read, and the doctor fails where the hook would not run', async () => {
    const folder = tempFolder()
    const path = join(folder, '.claude/settings.json')
    mkdirSync(dirname(path))
    writeFileSync(path, '{ // mine\n}')
    expect(await hook('install', 'claude-code', folder)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not plain JSON'),
    })
    writeFileSync(path, '\ufeff{"disableAllHooks": true}')
    expect(await hook('doctor', 'claude-code', folder)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('lacks the hook'),
    })
    await hook('install', 'claude-code', folder)
    expect(await hook('doctor', 'claude-code', folder)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('turns every hook off'),
    })
  })
})
