import { onTestFinished } from 'vitest'
import { type Answer, startRecorder } from './recorder'

/** A recorder that stops after the current test. */
export async function upstream(answer?: Answer) {
  const recorder = await startRecorder(answer)
  onTestFinished(recorder.stop)
  return recorder
}
