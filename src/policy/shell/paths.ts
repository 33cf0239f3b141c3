/** Marks the part of a value that only running the command would give. No argument can hold this character. */
export const UNKNOWN = '\0'

export const isKnown = (value: string): boolean => !value.includes(UNKNOWN)

const DRIVE = /^[a-z]:[/\\]/i
const ROOTED = /^(?:\/|~[^/]*\/?|[a-z]:\/)/i

/** Without `.`, `..` and doubled slashes. It reads no disk, so it follows no link. */
export function normalise(written: string): string {
  const path = DRIVE.test(written) ? written.replaceAll('\\', '/') : written
  const root = ROOTED.exec(path)?.[0] ?? ''
  const parts: string[] = []
  for (const part of path.slice(root.length).split('/')) {
    if (part === '' || part === '.') continue
    if (part !== '..') parts.push(part)
    else if (parts.length > 0 && parts.at(-1) !== '..') parts.pop()
    else if (!root || root.startsWith('~')) parts.push(part)
  }
  return (root + parts.join('/')).replace(/(?<=.)\/$/, '') || '.'
}

/** A folder lies in itself. A relative path lies in no absolute folder, since nothing says where it starts. */
export function isUnder(path: string, folder: string): boolean {
  if (!path || !folder || !isKnown(path)) return false
  const [inner, outer] = [normalise(path), normalise(folder)]
  if (inner === outer) return true
  const prefix = outer === '.' ? '' : outer.replace(/\/?$/, '/')
  if (!prefix && (ROOTED.test(inner) || inner.startsWith('?/'))) return false
  return inner.startsWith(prefix) && !/^\.\.(?:\/|$)/.test(inner.slice(prefix.length))
}

/** Where a path leads from a folder. */
export function resolve(path: string, cwd: string, home: string): string {
  const expanded = path.replace(/^~(?=\/|$)/, () => home)
  const whole = ROOTED.test(expanded) || expanded.startsWith(UNKNOWN) ? expanded : `${cwd}/${expanded}`
  return isKnown(whole) ? normalise(whole) : whole
}

/** A path that is not known starts with `?/`, and so lies in no folder. The rest stays for patterns to read. */
export const showPath = (path: string): string =>
  isKnown(path) ? path : `?/${path.replaceAll(UNKNOWN, '').replace(/\.\.(?=\/|$)/g, '?')}`

export const baseName = (path: string): string => path.slice(path.lastIndexOf('/') + 1)
