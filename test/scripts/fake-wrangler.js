// Answers as wrangler does, for an account kept in the JSON file that FAKE_ACCOUNT names.
import { readFileSync, writeFileSync } from 'node:fs'

const file = process.env.FAKE_ACCOUNT
const account = JSON.parse(readFileSync(file, 'utf8'))
const args = process.argv.slice(2)

const commands = {
  'secret list'() {
    if (!account.secrets) fail('Worker "interlock" not found.\n\nIf this is a new Worker, deploy it first.')
    console.log(
      JSON.stringify(
        Object.keys(account.secrets).map((name) => ({ name, type: 'secret_text' })),
        null,
        2,
      ),
    )
  },
  deploy() {
    const uploaded = args[1] === '--secrets-file' ? JSON.parse(readFileSync(args[2], 'utf8')) : {}
    account.secrets = { ...account.secrets, ...uploaded }
    account.deploys++
  },
  'r2 bucket lock list'() {
    console.log(`Listing lock rules for bucket '${args[4]}'...`)
    const paragraph = (rule) =>
      Object.entries(rule)
        .map(([label, value]) => `\x1b[37m${label}:\x1b[39m  ${value}`)
        .join('\n')
    console.log(account.locks.map(paragraph).join('\n\n') || `There are no lock rules for bucket '${args[4]}'.`)
  },
  'r2 bucket lock add'() {
    if (!args.includes('--retention-indefinite')) fail('Retention must be specified.')
    account.locks.push({ name: args[5], enabled: 'Yes', prefix: args[6], condition: 'indefinitely' })
  },
}

function fail(message) {
  console.error(`✘ [ERROR] ${message}`)
  process.exit(1)
}

const command = Object.keys(commands).find((name) => args.join(' ').startsWith(name))
const fault = account.faults[command]
if (fault?.error) fail(fault.error)
else if (fault) console.log(fault.output)
else commands[command]()
writeFileSync(file, JSON.stringify(account))
