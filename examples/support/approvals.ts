import type { Interlock, Step } from 'interlock-guard'
import type { Story } from './story'

/** An `onWait` that plays the people who approve a step. It expects each of them to be needed, for these `rules`. */
export const approvedBy =
  (story: Story, approvers: Interlock[], ...rules: string[]) =>
  async (step: Step): Promise<void> => {
    if (step.status !== 'pending') return
    story.expect(step, 'pending', ...rules)
    for (const approver of approvers) {
      const { approved_by } = await approver.answer(step, { decision: 'approve' })
      story.say(`${approved_by.at(-1)} approves (${approved_by.length} of ${step.quorum}).`)
    }
  }
