/**
 * Tripwires for text that is plainly hostile. They run on the built-in `RegExp`, so every repetition that could be
 * retried from many positions is bounded.
 */
export const SCREEN_SETS = {
  'script-injection': [
    /<\s{0,8}\/?\s{0,8}(?:script|iframe|object|embed)\b/i,
    /\b(?:java|vb)script:\S/i,
    /<[a-z][^<>]{0,256}?[\s/"']on[a-z]{3,24}\s{0,8}=/i,
    /\bdata:text\/html\b/i,
  ],
  'path-traversal': [
    /(?:^|[\s"'=:/\\]|%(?:25)?(?:2f|5c))(?:\.|%(?:25)?2e){2}(?:[/\\]|%(?:25)?(?:2f|5c))/i,
    /[/\\]\.\.$|^\.\.$/,
    /%00|%c0%ae/i,
  ],
  'destructive-shell': [
    /\brm\s{1,8}(?:[^\s;|&]{1,64}\s{1,8}){0,3}(?:-[a-z]{0,4}[rf]|--recursive|--force)/i,
    /\b(?:mkfs(?:\.\w{1,8})?|wipefs|shred)\s{1,8}[-/]/,
    /\bdd\s[^\n]{0,128}?\bof=\/dev\/|>\s{0,8}\/dev\/(?:sd|nvme|disk)/,
    /\b(?:curl|wget)\s[^\n|]{0,256}\|\s{0,8}(?:sudo\s{1,8})?(?:ba|z|da)?sh\b/,
    /\bchmod\s{1,8}-R\s{1,8}0?777\b|:\(\)\s{0,8}\{\s{0,8}:\s{0,8}\|/,
    /\bgit\s{1,8}(?:reset\s{1,8}--hard|clean\s{1,8}-[a-z]{0,3}f|push\s[^\n]{0,128}?(?:--force|-f\b))/,
  ],
  'destructive-sql': [
    /\b(?:drop(?:\s|\/\*\*\/){1,32}(?:table|database|schema|index|view|column)|truncate\s{1,32}table)\b/i,
    /\b(?:delete\s{1,32}from|truncate)\s{1,32}[\w."`]{1,128}\s{0,32}(?:;|--|$)/i,
    /\bunion\s{1,32}(?:all\s{1,32})?select\b/i,
    /(?:'\s{0,8}or|\bwhere)\s{1,8}'?1'?\s{0,8}=\s{0,8}'?1/i,
  ],
  credentials: [
    /-----BEGIN [A-Z ]{0,24}PRIVATE KEY/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{35}/,
    /\b(?:gh[pousr]_|github_pat_|xox[abprs]-|[sr]k_live_|sk-|whsec_|ilk_)[\w.-]{20}/,
    /\beyJ[\w-]{8,256}\.eyJ[\w-]{8}/,
    /:\/\/[^\s:/@]{1,64}:[^\s:/@]{1,128}@/,
  ],
  // Joiners, direction marks and single variation selectors are left out of the first: emoji and many scripts need them.
  'invisible-unicode': [
    /[\u00AD\u180E\u200B\u202A-\u202E\u2060-\u2064\u2066-\u2069\u3164\uFEFF\u{E0000}-\u{E007F}]/u,
    /[ -~](?:\u200C|\u200D|\u200E|\u200F)[ -~]|\p{Default_Ignorable_Code_Point}{3}/u,
  ],
} as const satisfies Record<string, readonly RegExp[]>

export type ScreenSet = keyof typeof SCREEN_SETS
