export const ACTION_NAME = /^[A-Za-z][\w.:-]{0,127}$/

export const isWildcard = (name: string): boolean => name.endsWith('*')

/** Which of these contracts' names governs an action: its own, or else the wildcard with the longest prefix. */
export function contractName(names: readonly string[], action: string): string | undefined {
  if (names.includes(action)) return action
  // What a wildcard admits goes into receipts, so it must be a name and not any text.
  if (!ACTION_NAME.test(action)) return undefined
  const matching = names.filter((name) => isWildcard(name) && action.startsWith(name.slice(0, -1)))
  return matching.sort((a, b) => b.length - a.length)[0]
}
