import type { JsonObject } from '../../base/json'

/** `unknown` is a command whose client gives no exit code. `unreported` is a call whose end nobody saw. */
export type Outcome = 'ok' | 'failed' | 'unknown' | 'unreported'

export interface ToolCall {
  /** The same before the call and after it. */
  readonly id: string
  /** Claude Code's name for the tool, whichever client calls it. */
  readonly tool: string
  readonly input: JsonObject
}

export type Happening =
  | { readonly kind: 'prompt'; readonly text: string }
  | { readonly kind: 'call'; readonly call: ToolCall }
  | { readonly kind: 'result'; readonly call: ToolCall; readonly outcome: Outcome; readonly output: string }
  | { readonly kind: 'stop' }

/** What a client tells its hook, in the terms of no client. */
export type HookEvent = Happening & { readonly session: string; readonly cwd: string }

/** With neither, the client goes on under its own permissions. The hook never says "allow". */
export interface Answer {
  /** For the model: why it may not call the tool, or may not stop. */
  readonly refusal?: string
  /** For the user. */
  readonly notice?: string
}

/** Starts all that the hook says, so that a refusal which comes back as a prompt is not taken for the user's words. */
export const VOICE = 'Interlock:'
