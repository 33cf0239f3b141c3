import { existsSync, readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { interlock } from '../support/cli'

const FOLDERS = readdirSync('examples')
  .map((name) => `examples/${name}`)
  .filter((folder) => existsSync(`${folder}/policy.yaml`))

test.each(FOLDERS)('the scenarios of %s pass, and make every rule fail', async (folder) => {
  const { code, stdout } = await interlock(['test', folder, '--strict'])
  expect(code, stdout).toBe(0)
})
