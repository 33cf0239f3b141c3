/** One word in two alphabets, as in a payee whose "a" is Cyrillic. */
export const isLookalike = (word: string): boolean => /\p{Script=Latin}/u.test(word) && LIKE_LATIN.test(word)

export const LIKE_LATIN = /[\p{Script=Cyrillic}\p{Script=Greek}]/u

/**
 * Finds what draws nothing, passes for a space, steers a terminal or changes the direction of text. Whoever approves
 * must be shown all of these. The space and the characters in `except` do not match.
 */
export const hiddenCharacters = (except = ''): RegExp =>
  new RegExp(String.raw`(?![ ${except}])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]`, 'gu')
