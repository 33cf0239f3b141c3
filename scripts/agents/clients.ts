import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const CLAUDE = `@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`

/** Installs the real clients from npm, unless the folder has them. */
export function installClients(folder: string): void {
  if ([CLAUDE, '@openai/codex'].every((name) => existsSync(join(folder, 'node_modules', name)))) return
  mkdirSync(folder, { recursive: true })
  const args = ['install', '--prefix', folder, '--ignore-scripts', `${CLAUDE}@0.3.358`, '@openai/codex@0.177.3']
  execFileSync('npm', args, { stdio: 'inherit' })
}

interface Setting {
  readonly clients: string
  readonly home: string
  readonly project: string
  /** The mock model's URL. */
  readonly model: string
  readonly prompt: string
}

/** How to start each client for one prompt. Its own permissions allow the shell, so only the hook can refuse. */
export const LAUNCHERS: Record<string, (setting: Setting) => { command: string[]; env: Record<string, string> }> = {
  'claude-code': ({ clients, model, prompt }) => ({
    command: [
      join(clients, 'node_modules', CLAUDE, 'claude'),
      '-p',
      prompt,
      '--allowedTools',
      'Bash',
      '--permission-mode',
      'default',
    ],
    env: { ANTHROPIC_BASE_URL: model, ANTHROPIC_API_KEY: 'mock', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
  }),
  codex({ clients, home, project, model, prompt }) {
    const config = [
      'model_provider = "mock"',
      'check_for_update_on_startup = false',
      '[analytics]\nenabled = false',
      '[features]\nplugins = false',
      `[model_providers.mock]\nname = "mock"\nbase_url = "${model}/v1"\nwire_api = "responses"`,
      `[projects.${JSON.stringify(project)}]\ntrust_level = "trusted"`,
    ]
    mkdirSync(join(home, '.codex'), { recursive: true })
    writeFileSync(join(home, '.codex/config.toml'), config.join('\n'))
    const flags = ['--dangerously-bypass-hook-trust', '-s', 'workspace-write']
    return { command: [join(clients, 'node_modules/.bin/codex'), 'exec', ...flags, prompt], env: {} }
  },
}
