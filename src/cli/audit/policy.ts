import { Policy } from '../../policy/compile'
import { findingLines, isError, readPolicy } from '../policy-file'

/** A policy that is only read here, and never sent anywhere, so its URLs may be a local guard's. */
export async function compiledPolicy(path: string): Promise<Policy> {
  const { file, document, findings } = await readPolicy(path, { allowLoopback: true })
  if (document) return new Policy(document)
  throw new Error(`${findingLines(file, findings.filter(isError))[0]} \`interlock check\` lists every error.`)
}
