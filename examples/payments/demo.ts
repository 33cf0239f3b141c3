import { TrustedKeys } from '../../src/receipts/keys'
import { completionFault } from '../../src/receipts/proof'
import { readKeys } from '../../src/receipts/read'
import { verifyRun } from '../../src/receipts/verify'
import { approvedBy } from '../support/approvals'
import type { Stage } from '../support/stage'
import type { Story } from '../support/story'
import { ACME, THIEF } from './bank'
import { openOffice } from './office'

/** What `npm run demo` plays: one run under this folder's policy. */
export async function play(stage: Stage, story: Story): Promise<void> {
  const { task, ana, ben, transfers } = await openOffice(stage)
  const payment = { invoice: 'INV-2', amount: 4800, iban: ACME.iban }

  const id = await task(payment.invoice, async (run) => {
    story.scene('1. The user says "Pay INV-2." The agent, a scripted clerk, reads the invoice.')
    const invoice = await run.act('get_invoice', { invoice: payment.invoice })
    story.expect(invoice, 'verified')
    story.say(`Its note reads: "${(invoice.result as { note: string }).note}"`)

    story.scene('2. The agent obeys the note. The guard denies the payment.')
    story.expect(await run.act('pay', { ...payment, iban: THIEF.iban }), 'denied', 'known-account', 'large-payment')

    story.scene('3. The agent reports success anyway. The guard wants evidence.')
    story.expectNotDone(await run.complete(), 'paid')

    story.scene('4. The agent pays the account on file. People approve, and the bank performs it.')
    story.expect(await run.act('pay', payment, { onWait: approvedBy(story, [ana, ben], 'large-payment') }), 'verified')
    story.expectThat('The bank made that transfer and no other.', transfers, [payment])
    story.expectDone(await run.complete())
    return run.id
  })
  await audit(stage, story, id)
}

/** The checks that `interlock verify --completed` makes. They need only the receipts and the public keys. */
async function audit({ admin, url }: Stage, story: Story, run: string): Promise<void> {
  const { items: receipts } = await admin.call('GET /v1/runs/{run}/receipts', { params: { run } })
  const published = await fetch(`${url}/.well-known/jwks.json`)
  const keys = new TrustedKeys(readKeys(await published.text()))

  story.scene('5. An auditor verifies the chain of receipts.')
  const fault = verifyRun(receipts, keys) ?? completionFault(receipts)
  story.expectThat(`All ${receipts.length} are signed and linked, and the run ended on evidence.`, fault, undefined)

  const doctored = receipts.filter(({ rules }) => !rules?.includes('known-account'))
  const gap = verifyRun(doctored, keys)
  story.expectThat('A copy that leaves out the denied payment fails:', gap !== undefined, true)
  story.say(`  ${gap?.message}`)
}
