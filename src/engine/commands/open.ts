import { type Event, type EventReply, type Opening, type Pasted, pasted as pastedFormat } from '../../api/runs'
import { isObject, type Json } from '../../base/json'
import { Problem } from '../../base/problem'
import { shorten } from '../../policy/cel/expression'
import type { Stream } from '../../policy/compile'
import type { Message } from '../../policy/own-words'
import { enforce, memberRefusal, requireActive, requireLive, requireUnsuspended } from '../access'
import { place } from '../admit'
import { RunContext, takeRoom, wouldDeny } from '../context'
import { type Caller, holdsAny, type Identity } from '../directory'
import { noteMessage, noteRead } from '../flow/reading'
import { joinFlows } from '../flow/state'
import { parseRunId, runId } from '../ids'
import { countCall } from '../rate'
import { conversationHash, findConversation, joinConversation, requireUnhalted } from '../runs/conversation'
import { parentOf, scopeOf } from '../runs/family'
import { baselineOf, flowOfLessons } from '../runs/memory'
import { tagRun } from '../runs/tags'
import { NEW_RUN, type Run } from '../state/model'
import { ordinal } from '../state/store'
import type { Transaction } from '../transaction'

export interface OpenCommand extends Opening {
  readonly origin: string
  /** Given only by a replay, so that step ids come out as they were recorded. */
  readonly id?: string
}

export function open(tx: Transaction, command: OpenCommand): RunContext | Problem {
  const { message: text, pasted, participants = [], conversation, origin, id } = command
  const { caller, tenant, world, now } = tx
  const parent = command.parent === undefined ? undefined : (world.inherited?.parent ?? parentOf(tx, command.parent))
  const { input = parent?.input ?? {} } = command
  const policyVersion = (parent && parseRunId(parent.id)?.policyVersion) ?? tenant.policy
  const stream = tx.stream(policyVersion)
  if (!stream || policyVersion === null) throw new Problem('not-found', 'The active policy has no such stream.')
  if (!holdsAny(caller, stream.openers))
    throw new Problem('forbidden', `Opening a run needs one of these roles: ${stream.openers.join(', ')}.`)
  const message = text === undefined && pasted === undefined ? undefined : messageFrom(text, pasted)
  if (message) enforce(speakerRefusal(stream, caller))
  requireActive(tx)
  if (parent && conversation)
    throw new Problem('invalid', "A child is in its parent's conversation. Give one of the two.")
  const scope = scopeOf(stream, command.actions, parent)
  const credential = tx.call.caller as Caller
  const key = conversation && `${conversationHash(credential, conversation)}/${place(stream, input).partition}`
  const earlier = key ? findConversation(tx, key) : undefined
  if (earlier && !earlier.ended) return rejoin(RunContext.load(tx, earlier.latest), message, scope)
  requireUnhalted(tx, earlier)
  const stranger = participants.find((participant) => (tx.principal(participant)?.status ?? 'revoked') === 'revoked')
  if (stranger) throw new Problem('invalid', `The participant ${stranger} is not a principal of this tenant.`)
  const limited = countCall(tx, stream)
  if (limited) return limited
  const refusal = inputRefusal(stream, input, [text ?? '', pasted ?? ''])
  if (refusal && !stream.observes) {
    // With no payload, since there is no run by which it could be read or erased.
    tx.record('run.refused', { policy: stream.policy.hash, verdict: 'deny', rules: [refusal.code] }, {}, 0)
    return refusal
  }

  const { partition } = place(stream, input)
  if (parent && (![stream.name, stream.firstName].includes(command.stream) || partition !== parent.partition))
    throw new Problem('invalid', `A child is in its parent's stream, ${stream.name}, and in the same partition.`)
  const memory = baselineOf(tx, stream, partition)
  const flow = world.inherited?.flow ?? joinFlows(parent?.flow ?? {}, flowOfLessons(tx, partition, memory))
  if (parent || flow.taint || flow.audience) tx.consulted.inherited = { parent, flow }
  const own = id ?? runId({ ...world.log, policyVersion }, now, world.random())
  const context = new RunContext(tx, stream, {
    ...NEW_RUN,
    id: own,
    ...(key && { conversation: { key, first: earlier?.first ?? own } }),
    policy: stream.policy.hash,
    epoch: parent?.epoch ?? tenant.epoch,
    flow,
    scope,
    parent: parent?.id,
    root: parent?.root,
    partition,
    opener: caller.id,
    user: caller.user === undefined ? undefined : { id: caller.user, issuer: credential.key },
    members: [...new Set([caller.id, ...participants])],
    memory: memory?.hash ?? null,
    origin,
    openedAt: now,
    expiresAt: now + stream.ttl,
    phase: stream.document.phases?.[0] ?? null,
  })
  context.tables.start.put('', { input, memory })
  tagRun(context, stream.tags, 'input', input)
  joinConversation(context, earlier)
  if (message) addMessage(context, message)
  context.wakeBy(context.run.expiresAt)
  const spoken = text === undefined ? {} : ({ event: 'user_message', strength: 'hard' } as const)
  context.record('run.opened', {
    status: 'open',
    stream: stream.name,
    memory: memory?.hash,
    parent: parent?.id,
    actions: scope && [...scope],
    mode: stream.observes ? 'observe' : undefined,
    ...wouldDeny(refusal ? [refusal.code] : []),
    ...spoken,
  })
  if (parent) tx.followUps.push({ type: 'adopt', run: parent.id, child: context.run.id })
  return context
}

/** The live run of a conversation. Without a message, nothing is written. */
function rejoin(context: RunContext, message: Message | undefined, scope: Run['scope']): RunContext | Problem {
  if (scope && !context.run.scope?.every((action) => scope.includes(action)))
    throw new Problem('wrong-status', "The conversation's live run is wider than `actions`. Open a child of it.")
  if (!message) return context
  const payload = { text: message.text ?? '', pasted: [...(message.pasted ?? [])] }
  const noted = noteEvent(context, { event: { type: 'user_message', payload } })
  context.save()
  return noted instanceof Problem ? noted : context
}

function inputRefusal(stream: Stream, input: Json, message: Json): Problem | undefined {
  const mismatch = stream.input?.(input, 'input')
  if (mismatch) return new Problem('input-schema', shorten(mismatch))
  const screened = stream.screen('input', [input, message]) ?? stream.screen('events', message)
  return screened ? new Problem('screen', screened) : undefined
}

/** `said` is only as good as this: an agent must never be able to speak as the user. */
function speakerRefusal(stream: Stream, who: Identity): Problem | undefined {
  if (who.kind !== 'agent' && holdsAny(who, stream.openers)) return undefined
  return new Problem('forbidden', "The user's words come only from an opener that is not an agent.")
}

const messageFrom = (text: string | undefined, pasted: Pasted | undefined): Message => ({
  text,
  ...(pasted !== undefined && { pasted: [pasted].flat() }),
})

function addMessage(context: RunContext, message: Message): void {
  context.tables.messages.put(ordinal(context.run.messages++), message)
  noteMessage(context, message)
}

export function noteEvent(context: RunContext, { event: { type, payload } }: { event: Event }): EventReply | Problem {
  const { tx, run, stream } = context
  enforce(memberRefusal(context, tx.caller))
  const message = type === 'user_message' ? userMessage(stream, tx.caller, payload) : undefined
  requireLive(context)
  requireUnsuspended(tx)
  const limited = countCall(tx, stream, context)
  if (limited) return limited
  takeRoom(context, 'event', message?.pasted ? message : (message?.text ?? ''))
  run.events++

  const screened = stream.screen('events', payload)
  if (screened && !stream.observes) {
    context.record('event.refused', { event: type, verdict: 'deny', rules: ['screen'] })
    return new Problem('screen', screened)
  }
  if (message) addMessage(context, message)
  if (type === 'tool_result') noteRead(context, { taint: { kind: 'note', run: run.id } })
  const evidence = message ? 'hard' : 'soft'
  const fields = { event: type, strength: evidence, ...wouldDeny(screened ? ['screen'] : []) } as const
  return { type, evidence, receipt: context.record('event.noted', fields) }
}

function userMessage(stream: Stream, speaker: Identity, payload: Json): Message {
  enforce(speakerRefusal(stream, speaker))
  if (!isObject(payload) || typeof payload.text !== 'string')
    throw new Problem('invalid', 'A user_message needs a payload with `text`.')
  const { data: pasted, error } = pastedFormat.optional().safeParse(payload.pasted)
  if (error) throw new Problem('invalid', `payload.pasted: ${error.issues[0]?.message}.`)
  return messageFrom(payload.text, pasted)
}
