// One turn of an agent, in a process of its own. It keeps the framework's state in a file, and then stays up.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { Interlock } from '../../src/sdk'
import { TURNS } from './turns'

const { framework, url, key, run, folder } = JSON.parse(process.argv[2])
const file = `${folder}/state`
const refund = ({ amount }) => appendFileSync(`${folder}/refunds`, `${amount}\n`)
const saved = existsSync(file) ? readFileSync(file, 'utf8') : undefined
const { state, paused } = await TURNS[framework](new Interlock({ url, key }).run(run), refund, { saved })
if (paused) writeFileSync(file, state)
console.log(paused ? 'paused' : 'finished')
process.stdin.resume()
