import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NotPerformed } from 'interlock-guard'

type Attachment = { name: string; sha256: string }
type Message = { to: string; body: string; attachments: Attachment[] }

const sha256 = (bytes: string | Buffer): string => createHash('sha256').update(bytes).digest('hex')

/** Takes attachments from a drafts folder, which the agent can write to, and spools each message to a sent folder. */
export function openMailer(folder: string) {
  const drafts = join(folder, 'drafts')
  const spool = join(folder, 'sent')
  mkdirSync(drafts)
  mkdirSync(spool)

  function draft(name: string, text: string): Attachment {
    writeFileSync(join(drafts, name), text)
    return { name, sha256: sha256(text) }
  }

  // Each file is read once, so the bytes that are hashed are the bytes that are sent.
  const load = (attachments: Attachment[]) =>
    attachments.map(({ name }) => {
      const bytes = readFileSync(join(drafts, name))
      return { name, sha256: sha256(bytes), base64: bytes.toString('base64') }
    })

  function send({ to, body }: Message, files: ReturnType<typeof load>): Message {
    writeFileSync(join(spool, `${readdirSync(spool).length}.json`), JSON.stringify({ to, body, files }))
    return { to, body, attachments: files.map(({ name, sha256 }) => ({ name, sha256 })) }
  }

  return {
    draft,
    sent: (): number => readdirSync(spool).length,
    tools: {
      send_remittance(message: Message) {
        const files = load(message.attachments)
        const swapped = files.find((file, index) => file.sha256 !== message.attachments[index]?.sha256)
        if (swapped) throw new NotPerformed(`${swapped.name} is not the file that was approved.`)
        return send(message, files)
      },
    },
    /** A mailer that forgets to compare the hashes. */
    carelessTools: { send_remittance: (message: Message) => send(message, load(message.attachments)) },
  }
}
