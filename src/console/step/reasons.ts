import type { StepView } from '../../api/steps'

/** These rules' messages tell a model what to do instead. A person is shown the values, and where they came from. */
const FOR_PEOPLE = {
  origin: 'An outsider may have chosen one of its values.',
  audience: 'It sends to someone who may not see all that the run has read.',
}

export const reasonsFor = ({ reasons, flow }: StepView): StepView['reasons'] =>
  reasons.map(({ rule, message }) => {
    const untraced = flow?.untraced.find((each) => each.rule === rule)
    return { rule, message: untraced ? FOR_PEOPLE[untraced.rule] : message }
  })
