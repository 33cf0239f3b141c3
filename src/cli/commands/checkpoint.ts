import { existsSync } from 'node:fs'
import { fetchCheckpoint } from '../audit/fetch'
import { deliver, OUT_OPTION } from '../audit/files'
import { defineCommand } from '../command'
import { CONNECTION_OPTIONS, guardFrom } from '../connection'
import { counted } from '../terminal'
import { isFilePath } from '../write-file'

export default defineCommand({
  summary: "Get a signed statement of a log's size and head, to keep elsewhere",
  args: ['LOG'],
  options: { ...OUT_OPTION, ...CONNECTION_OPTIONS },

  async run(options, [log = '']) {
    const { out } = options
    if (isFilePath(out) && existsSync(out)) {
      throw new Error(
        `${out} exists. Save under a new name: only the older checkpoint would show a rewrite since then.`,
      )
    }
    const checkpoint = await fetchCheckpoint(guardFrom(options), log)
    return deliver(
      [JSON.stringify(checkpoint)],
      out,
      `a checkpoint of ${log} at ${counted(checkpoint.size, 'receipt')}`,
    )
  },
})
