import type { Receipt } from '../../api/receipts'
import type { RunContext } from '../context'
import { currentFlow } from '../flow/state'
import type { Post } from '../state/model'
import { awaitedAnswers, type Step } from '../state/step'
import { Draft, type State } from '../state/store'
import { addJob, runPrefix, runTables, streamTables } from '../state/tables'
import type { Transaction } from '../transaction'
import { messageOf, type SlackMessage, whyUnshowable } from './message'

// Keeps one Slack message true to each request. A job sends the request as it stands by then, and so stores nothing of it.

/** What a job sent, and where Slack put it. */
export type Posted = Pick<Post, 'version' | 'channel' | 'ts'>

const awaitsApproval = (step: Step | undefined): boolean =>
  step !== undefined && awaitedAnswers(step).includes('approval')

/** Anyone in the channel reads the message, and it has no room for all that the console shows. */
function whyWithheld(context: RunContext, step: Step): string | undefined {
  const { run, stream } = context
  if (stream.redacts || currentFlow(run.flow).audience) return 'it may hold restricted data'
  return step.replaces ? 'an approver edited its args' : whyUnshowable(run.id, context.withArgs(step))
}

export const isAnswerableInSlack = (context: RunContext, step: Step): boolean =>
  context.contractOf(step).approvers?.slack !== undefined && !whyWithheld(context, step)

function standingOf({ tx }: RunContext, step: Step, quorum: number, cause: Receipt['type']): string {
  const { approvals } = step.consent
  const [approvers, caller] = [approvals.join(', '), tx.call.caller?.id ?? 'an approver']
  if (awaitsApproval(step)) return `${approvals.length} of ${quorum} approved${approvers && `: ${approvers}`}.`
  if (cause === 'step.rejected') return `Rejected by ${caller}.`
  if (cause === 'step.abandoned') return 'Cancelled, because its run ended.'
  switch (step.status) {
    case 'expired':
      return 'Expired before it was approved.'
    case 'cancelled':
      return step.replacedBy ? `Edited by ${caller}, and replaced.` : 'Cancelled.'
    case 'denied':
      return 'Denied by the policy when it was checked again.'
    case 'verifying':
      return 'Sent back to its verifier.'
    default:
      return approvers ? `Approved by ${approvers}.` : 'It no longer needs approval.'
  }
}

/** Call at every move of a step. */
export function trackPost(context: RunContext, before: Step | undefined, step: Step, cause: Receipt['type']): void {
  const asks = awaitsApproval(step)
  if (!asks && !awaitsApproval(before)) return
  const { tx, run, stream } = context
  const { slack, quorum = 1 } = stream.contract(step.action)?.approvers ?? {}
  if (!slack) return
  const known = tx.tables.posts.get(step.id)
  store(tx, step.id, {
    run: run.id,
    channel: slack.channel,
    title: `${step.proposer.id} asks to run ${step.action} in ${stream.name}`,
    link: `${run.origin}/console/runs/${run.id}/steps/${step.id}`,
    queued: false,
    ...known,
    standing: standingOf(context, step, quorum, cause),
    ended: !asks,
    withheld: asks ? whyWithheld(context, step) : undefined,
    version: (known?.version ?? 0) + 1,
  })
}

function store({ tables, now, world }: Transaction, step: string, post: Post): void {
  tables.posts.put(step, { ...post, queued: true })
  if (!post.queued) addJob(tables, { kind: 'slack', id: `post_${world.random()}`, at: now, attempts: 0, step })
}

/** What to send for a step now. A request that ended before it was posted has no message. */
export function postOf(state: State, id: string): { post: Post; message: SlackMessage | undefined } | undefined {
  const draft = new Draft(state)
  const post = streamTables(draft).posts.get(id)
  if (!post) return undefined
  const { steps, args } = runTables(draft, runPrefix(post.run))
  const step = steps.get(id)
  const message = messageOf(post, step && { ...step, args: step.args ?? args.get(id) })
  return { post, message: post.ended && !post.ts ? undefined : message }
}

/** Without `posted`, the job has been given up. */
export function finishPost(tx: Transaction, step: string, posted: Posted | undefined): void {
  const known = tx.tables.posts.get(step)
  if (!known) return
  const post = { ...known, ...posted, version: known.version, queued: false }
  if (posted && posted.version < post.version) store(tx, step, post)
  else if (post.ended) tx.tables.posts.delete(step)
  else tx.tables.posts.put(step, post)
}
