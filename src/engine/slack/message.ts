import type { KnownBlock, PlainTextElement } from '@slack/types'
import { hiddenCharacters, isLookalike } from '../../base/hidden'
import type { Json } from '../../base/json'
import type { Post } from '../state/model'
import type { Step } from '../state/step'

// What Slack is shown of a request. All that an agent could have chosen is plain text, which Slack does not interpret.

export interface SlackMessage {
  /** For notifications. */
  readonly text: string
  readonly blocks: KnownBlock[]
}

/** Slack's limits, in characters. */
const [LONGEST_SECTION, LONGEST_VALUE] = [3000, 2000]

const argsText = ({ args }: Step): string => JSON.stringify(args, null, 2)

const reasonsText = ({ reasons }: Step): string => reasons.map(({ rule, message }) => `${rule}: ${message}`).join('\n')

/** A click names the rules that its message showed, as the console's form does. */
const buttonValue = (run: string, { id, consent }: Step): string =>
  JSON.stringify({ run, step: id, rules: consent.asked })

const HIDDEN = hiddenCharacters('\t\n')

/** Slack has no way to mark these, and draws an entity as the character that it names. */
const misleads = (text: string): boolean =>
  text.search(HIDDEN) >= 0 || /&(?:amp|lt|gt);/.test(text) || (text.match(/\p{L}+/gu) ?? []).some(isLookalike)

function textsIn(value: Json): string[] {
  if (typeof value === 'string') return [value]
  return Object.entries(value ?? {}).flatMap(([key, child]) => [key, ...textsIn(child)])
}

/** Why a message could not show the step exactly, if it could not. */
export function whyUnshowable(run: string, step: Step): string | undefined {
  if (!step.args) return 'its args were lost'
  const texts = [argsText(step), reasonsText(step)]
  if (texts.some(({ length }) => length > LONGEST_SECTION) || buttonValue(run, step).length > LONGEST_VALUE)
    return 'it is too long for Slack'
  const misled = [...textsIn(step.args), reasonsText(step)].some(misleads)
  return misled ? 'it holds characters that Slack would hide or disguise' : undefined
}

const plain = (text: string): PlainTextElement => ({ type: 'plain_text', text, emoji: false })
const section = (text: string): KnownBlock => ({ type: 'section', text: plain(text), expand: true })
const label = (text: string): KnownBlock => ({ type: 'context', elements: [plain(text)] })

function question(run: string, step: Step): KnownBlock[] {
  const value = buttonValue(run, step)
  return [
    label('Exact args'),
    section(argsText(step)),
    label('Why it asks'),
    section(reasonsText(step)),
    {
      type: 'actions',
      elements: [
        { type: 'button', action_id: 'approve', text: plain('Approve'), style: 'primary', value },
        { type: 'button', action_id: 'reject', text: plain('Reject'), style: 'danger', value },
      ],
    },
  ]
}

/** Once the request has ended, its args leave the message, which outlives the run. */
export function messageOf({ run, title, link, standing, ended, withheld }: Post, step: Step | undefined): SlackMessage {
  const request = withheld ? [section(`Answer this in the console, because ${withheld}.`)] : step && question(run, step)
  const toConsole = { type: 'mrkdwn', text: `<${encodeURI(link)}|Open in the console>`, verbatim: true } as const
  return {
    text: `${title}. ${standing}`,
    blocks: [
      section(title),
      ...((!ended && request) || []),
      section(standing),
      { type: 'context', elements: [toConsole] },
    ],
  }
}
