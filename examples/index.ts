import { play as citedBrief } from './cited-brief/script'
import { play as codePatch } from './code-patch/script'
import { play as healthcareClaims } from './healthcare-claims/script'
import { play as demo } from './payments/demo'
import { play as payments } from './payments/script'
import { play as productionChange } from './production-change/script'
import { play as resumeScreening } from './resume-screening/script'
import type { Script } from './support/stage'
import { play as supportDesk } from './support-desk/script'

export const EXAMPLES: readonly { name: string; summary: string; play: Script }[] = [
  { name: 'demo', summary: 'One payment, from an injected invoice to a verified chain', play: demo },
  { name: 'payments', summary: 'Thresholds, two-person review, a daily budget, an approved message', play: payments },
  { name: 'support-desk', summary: 'The guard refunds, posts and merges through real-shaped APIs', play: supportDesk },
  { name: 'code-patch', summary: '"The tests pass" needs proof from real git and real tests', play: codePatch },
  { name: 'cited-brief', summary: 'Every citation was looked up, and is quoted exactly', play: citedBrief },
  { name: 'healthcare-claims', summary: 'Attribute rules, redaction, elevation for an export', play: healthcareClaims },
  { name: 'production-change', summary: 'Strict containment, and a database write undone', play: productionChange },
  { name: 'resume-screening', summary: 'Five agents, five verifiers, and verified memory', play: resumeScreening },
]
