/** In place of `URL.canParse`, which on Node 20 starts to refuse names such as bücher.de once it has been called often. */
export function isUrl(text: string, base?: string): boolean {
  try {
    return Boolean(new URL(text, base))
  } catch {
    return false
  }
}
