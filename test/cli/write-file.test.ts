import { execFileSync } from 'node:child_process'
import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deliver } from '../../src/cli/audit/files'
import { writeWhole } from '../../src/cli/write-file'
import { tempFolder } from '../support/folder'

describe.each([
  ['a whole file', async (path) => writeWhole(path, 'new\n')],
  ['an export', (path) => deliver(['new'], path, 'it')],
])('%s', (_, save) => {
  test('is written through a link, which stays one', async () => {
    const folder = tempFolder()
    const [file, link] = [join(folder, 'file'), join(folder, 'link')]
    writeFileSync(file, 'old')
    symlinkSync(file, link)
    await save(link)
    expect([readFileSync(file, 'utf8'), lstatSync(link).isSymbolicLink()]).toEqual(['new\n', true])
  })

  test.each(['mkdir', 'mkfifo'])('does not replace what %s made, and leaves nothing behind', async (make) => {
    const folder = tempFolder()
    execFileSync(make, [join(folder, 'taken')])
    await expect(save(join(folder, 'taken'))).rejects.toThrow('not an ordinary file')
    expect(readdirSync(folder)).toEqual(['taken'])
  })
})
