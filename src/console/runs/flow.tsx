import type { FlowSource, StepFlow } from '../../api/flow'
import { SAID } from '../../policy/flow'
import { runPath } from '../paths'
import { Card } from '../ui/parts'
import { Text, Value } from '../ui/text'
import { shortRun, titled } from '../ui/words'
import type { Standing } from './load'

const SOURCES: Readonly<Record<FlowSource['kind'], string>> = {
  result: 'the result of',
  error: 'an error of',
  pasted: 'text that the user pasted or quoted',
  note: 'a tool result that the agent noted',
  lesson: 'a lesson',
  child: 'the output of a child',
  unknown: 'something of which there is no record',
}

/** Only an overseer is sure to be let into the stream's other runs. */
export const RunLink = ({ id, may }: { id: string } & Pick<Standing, 'may'>) =>
  may.oversee ? <a href={runPath(id)}>{shortRun(id)}</a> : <span>{shortRun(id)}</span>

function Source({ of: { kind, run: id, step, action = '' }, run, may }: Standing & { of: FlowSource }) {
  const name = <Text value={titled(action)} />
  return (
    <>
      {SOURCES[kind]}
      {step && [' ', may.oversee || id === run.id ? <a href={`${runPath(id)}#${step}`}>{name}</a> : name]}
      {id !== run.id && [' in run ', <RunLink id={id} may={may} />]}
    </>
  )
}

const Sources = ({ of: { tainted_by, narrowed_by }, ...standing }: Standing & { of: Omit<StepFlow, 'untraced'> }) => (
  <>
    {tainted_by && (
      <p>
        The run has read <Source {...standing} of={tainted_by} />, which an outsider may have written.
      </p>
    )}
    {narrowed_by && (
      <p>
        The run has read <Source {...standing} of={narrowed_by} />, which not everyone may see.
      </p>
    )}
  </>
)

export const RunFlow = (standing: Standing) =>
  standing.run.tainted_by || standing.run.narrowed_by ? (
    <Card title="What it has read">
      <Sources {...standing} of={standing.run} />
    </Card>
  ) : null

/** Why a step's values are in doubt. */
export const Untraced = ({ flow, ...standing }: Standing & { flow: StepFlow }) => (
  <div class="stack tight divided">
    <h2 class="label">Where its values came from</h2>
    <Sources {...standing} of={flow} />
    <ul class="stack tight">
      {flow.untraced.map(({ rule, fact, value }) => (
        <li class="inset">
          <b>
            <Value value={value} />
          </b>
          <p class="muted">
            {rule === 'audience'
              ? 'The user did not name them, and they may not see all that the run has read.'
              : `The user did not give this${fact && fact !== SAID ? `, and it is not among the known ${fact}` : ''}.`}
          </p>
        </li>
      ))}
    </ul>
  </div>
)
