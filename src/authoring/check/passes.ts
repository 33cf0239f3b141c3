import { checkContract, checkSettings, checkUrl } from './contracts'
import { checkContradictions } from './contradictions'
import { checkDone } from './done'
import { checkEvidence } from './evidence'
import { checkAsTool, checkExecutor } from './executors'
import { checkExpression } from './expressions'
import { checkFields } from './fields'
import { checkFlow, checkLeak } from './flow'
import { checkIds, checkStreamNames } from './ids'
import { checkRunBudgets, checkShards, checkThresholds } from './limits'
import { checkNames, checkRoles } from './names'
import { Prerequisites } from './prerequisites'
import { checkPhasePaths, checkReachability } from './reachability'
import { checkRedaction } from './redaction'
import { Compiler } from './schemas'
import { checkSeparation, checkVerifiers } from './separation'
import { checkSharedOperations } from './shared-operations'
import { sitesOf } from './sites'
import type { Analysis, StreamView } from './view'

/** Passes that find errors go first, so that a search for warnings never spends the effort they need. */
export function runPasses(analysis: Analysis, allowLoopback: boolean): void {
  const compiler = new Compiler(analysis.report)
  const searches = analysis.streams.map((stream) => checkStream(stream, compiler, allowLoopback))
  checkRoles(analysis)
  checkVerifiers(analysis)
  checkShards(analysis)
  checkStreamNames(analysis)
  for (const searchForLoopholes of searches) searchForLoopholes()
  checkSharedOperations(analysis)
}

function checkStream(stream: StreamView, compiler: Compiler, allowLoopback: boolean): () => void {
  const sites = sitesOf(stream)
  checkNames(stream)
  checkUrls(stream, allowLoopback)
  checkIds(stream)
  checkSeparation(stream)
  compiler.stream(stream)
  for (const site of sites) {
    checkExpression(stream, site, compiler)
    checkFields(stream, site)
  }

  // The remaining checks report what is missing, so they skip parts from which a format error removed something.
  const contracts = stream.all.filter((contract) => stream.intact(contract))
  for (const contract of contracts) {
    checkContract(stream, contract)
    checkExecutor(stream, contract)
    checkAsTool(stream, contract)
    checkContradictions(stream, contract)
  }
  if (!stream.analysis.intact(stream.path)) return () => {}
  const graph = new Prerequisites(stream)
  checkSettings(stream)
  checkReachability(stream, graph)
  checkDone(stream, graph)
  checkEvidence(stream, sites)
  checkFlow(stream)

  return () => {
    checkPhasePaths(stream, graph)
    checkRunBudgets(stream)
    checkLeak(stream)
    checkRedaction(stream, sites)
    for (const contract of contracts) checkThresholds(stream, contract)
  }
}

function checkUrls({ document, path, all, report }: StreamView, allowLoopback: boolean): void {
  if (document.notify) checkUrl(report, document.notify.url, [...path, 'notify', 'url'], allowLoopback)
  for (const contract of all) {
    const { executor } = contract.document
    if (typeof executor !== 'object' || 'role' in executor) continue
    const [kind, { url }] = 'http' in executor ? ['http', executor.http] : ['mcp', executor.mcp]
    // A template in the host is reported as one.
    if (/^[^{]*\/\/[^/{]+(?:\/|$)/.test(url))
      checkUrl(report, url, [...contract.path, 'executor', kind, 'url'], allowLoopback)
  }
}
