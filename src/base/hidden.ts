/**
 * Finds what draws nothing, passes for a space, steers a terminal or changes the direction of text. Whoever approves
 * must be shown all of these. `honest` holds those, beside the space, that the place in question shows as they are.
 */
export const hiddenCharacters = (honest = ''): RegExp =>
  new RegExp(String.raw`(?![ ${honest}])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\uFFFC]`, 'gu')
