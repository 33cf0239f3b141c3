import { createRequire } from 'node:module'
import { join } from 'node:path'

/** A file of this package, wherever it is installed and however it was bundled. */
export const packagePath = (path: string): string =>
  join(createRequire(import.meta.url).resolve('interlock-guard/package.json'), '..', path)
