import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NotPerformed } from 'interlock-guard'

const invented = (id: string, region: string, procedure: string, amount: number, name: string, ssn: string) => ({
  id,
  region,
  procedure,
  amount,
  patient: { name, ssn, birth_date: '1970-01-01', plan: 'silver' },
})

const CLAIMS = [
  invented('C-1', 'north', 'Wrist X-ray', 180, 'Pat North', '000-00-0001'),
  invented('C-2', 'north', 'Hip replacement', 31_000, 'Lee North', '000-00-0002'),
  invented('C-3', 'south', 'Blood panel', 95, 'Sam South', '000-00-0003'),
]

/** Returns whole records to anyone. The guard decides who is shown which part. */
export function openRecords(dropFolder: string) {
  const settled: string[] = []

  function find(claim: string) {
    const found = CLAIMS.find(({ id }) => id === claim)
    if (!found) throw new NotPerformed(`There is no claim ${claim}.`)
    return found
  }

  const tools = {
    read_claim: ({ claim }: { claim: string }) => find(claim),
    settle_claim({ claim }: { claim: string }) {
      const { amount } = find(claim)
      settled.push(claim)
      return { amount }
    },
    export_claims({ region }: { region: string }) {
      const claims = CLAIMS.filter((claim) => claim.region === region)
      const file = `${encodeURIComponent(region)}.json`
      writeFileSync(join(dropFolder, file), JSON.stringify(claims))
      return { file, claims: claims.length }
    },
  }
  return { tools, settled }
}
