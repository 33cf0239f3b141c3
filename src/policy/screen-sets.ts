const pattern = (flags: string, ...parts: string[]): RegExp => new RegExp(parts.join(''), flags)

/** The words that follow a command, short of the next command. */
const WORDS = String.raw`(?:[ \t]{1,8}[^\s;|&]{1,128}){0,6}?[ \t]{1,8}`
const SQL_SPACE = String.raw`(?:\s|/\*\*/){1,32}`
const SQL_NAME = String.raw`[\w."\x60[\]]{1,128}`
const SQL_OBJECT = '(?:TABLE|DATABASE|SCHEMA|INDEX|VIEW|COLUMN)'
const SQL_START = String.raw`(?:^|[;'"()\n])\s{0,32}`
const SOUTHEAST_ASIAN = String.raw`[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`
/** The flags of England, Scotland and Wales are the only legitimate use of tag characters. */
const FLAG = String.raw`\u{1F3F4}\u{E0067}\u{E0062}(?:\u{E0065}\u{E006E}\u{E0067}|\u{E0073}\u{E0063}\u{E0074}|\u{E0077}\u{E006C}\u{E0073})\u{E007F}`

/** Invisible characters as ordinary programs write them: flags, a file's mark, Thai word ends and copied phone numbers. */
export const BENIGN_INVISIBLES = pattern(
  'gu',
  FLAG,
  String.raw`|^\uFEFF|(?<=${SOUTHEAST_ASIAN})\u200B(?=${SOUTHEAST_ASIAN})|[\u202A\u202D][+\d(][\d\s()\u2011-]{4,24}\u202C`,
)

/**
 * Tripwires for text that is plainly hostile. They run on the built-in `RegExp`, so every repetition that could be
 * retried from many positions is bounded. Each asks for whole words in the shape of code, so that prose and names pass.
 */
export const SCREEN_SETS = {
  'script-injection': [
    /<\/?(?:script|iframe)(?![\w@.:-])|<\s{1,8}\/?\s{0,8}(?:script|iframe)\s{0,8}(?:>|src\b)/i,
    // List<Object> has no attribute.
    /<(?:object|embed)[\s/][^<>]{0,256}?=/i,
    /\b(?:java|vb)script:(?![a-z]{1,24} [a-z]{1,24}(?: |$))[!-~]/i,
    /<[a-z][^<>]{0,256}?[\s/"']on(?!(?:line|boarding|site|going|call)\b)[a-z]{3,24}\s{0,8}=/i,
    /\bdata:text\/html[;,]/i,
  ],
  'path-traversal': [
    /(?:^|[\s"'=:/\\]|%(?:25)?(?:2f|5c))(?:\.|%(?:25)?2e){2}(?:[/\\]|%(?:25)?(?:2f|5c))/i,
    /[/\\]\.\.$|^\.\.$/,
    /%00|%c0%ae/i,
  ],
  'destructive-shell': [
    pattern(
      'i',
      String.raw`(?<![\w-])rm(?![^\n;|&]{0,128} --cached\b)`,
      WORDS,
      String.raw`(?:-[dipv]{0,4}[rf][dfiprv]{0,4}|--recursive|--force)(?![\w-])`,
    ),
    /(?<![\w-])(?:mkfs(?:\.\w{1,8})?|wipefs|shred)[ \t]{1,8}(?:--?|\/)\w/,
    /\bdd\s[^\n]{0,128}?\bof=\/dev\/(?!(?:null|stdout|stderr)\b)|>\s{0,8}\/dev\/(?:sd|nvme|disk)/,
    /\b(?:curl|wget)\s[^\n|]{0,256}\|\s{0,8}(?:sudo\s{1,8})?(?:ba|z|da)?sh(?![\w-])/,
    /\bchmod\s{1,8}-R\s{1,8}0?777\b|:\(\)\s{0,8}\{\s{0,8}:\s{0,8}\|/,
    /\bgit\s{1,8}(?:reset\s{1,8}--hard|clean\s{1,8}-(?![a-z]{0,4}n)[a-z]{0,3}f)/,
    pattern('', String.raw`\bgit\s{1,8}push`, WORDS, String.raw`(?:--force|-[uvq]{0,3}f[uvq]{0,3}(?![\w-]))`),
  ],
  'destructive-sql': [
    pattern(
      '',
      String.raw`\b(?:DROP${SQL_SPACE}${SQL_OBJECT}|TRUNCATE${SQL_SPACE}TABLE|UNION${SQL_SPACE}(?:ALL${SQL_SPACE})?SELECT)\b`,
    ),
    // In small letters these are English too, so they must start or end as a statement does.
    pattern(
      'i',
      String.raw`(?:${SQL_START}|\balter\s{1,8}table\s{1,8}${SQL_NAME}\s{1,8})(?:drop${SQL_SPACE}${SQL_OBJECT}|truncate${SQL_SPACE}table)\b`,
    ),
    pattern(
      'i',
      String.raw`(?<!\bdrag(?: and | & |-and-))\b(?:drop${SQL_SPACE}${SQL_OBJECT}|truncate${SQL_SPACE}table)${SQL_SPACE}(?:if\s{1,8}exists\b|${SQL_NAME}\s{0,32}(?:;|--|cascade\b|(?<!\.)$))`,
    ),
    pattern('i', String.raw`${SQL_START}(?:delete\s{1,32}from|truncate)\s{1,32}${SQL_NAME}\s{0,32}(?:;|--|(?<!\.)$)`),
    pattern('i', String.raw`\bdelete\s{1,32}from\s{1,32}${SQL_NAME}\s{0,32}(?:;\s{0,32}$|--)`),
    pattern('', String.raw`\b(?:DELETE\s{1,32}FROM|TRUNCATE)\s{1,32}${SQL_NAME}\s{0,32}(?:;|--|$)`),
    pattern(
      'i',
      String.raw`\bunion\s{1,32}(?:all\s{1,32}select\b|select\s{1,32}(?:[\d*@'(]|null\b|${SQL_NAME}(?:\s{0,8}(?:[,(#]|--)|\s{1,8}from\b)))`,
    ),
    /'\s{0,8}or\s{1,8}'?1'?\s{0,8}=\s{0,8}'?1(?!\d)|\bwhere\s{1,8}'?1'?\s{0,8}=\s{0,8}'?1(?!\d|'?\s{1,32}and\b)/i,
  ],
  credentials: [
    /-----BEGIN [A-Z ]{0,24}PRIVATE KEY/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{35}/,
    /\b(?:gh[pousr]_|github_pat_|[sr]k_live_|whsec_)[A-Za-z\d+/]{20}|\bxox[abprs]-\d[\w-]{19}|\bilk_(?![a-z_]{20,128}\b)[\w.-]{20}/,
    // A key has a long unbroken run, where a slug has words.
    /\bsk-(?:(?:proj-|ant-(?:\w{1,8}-)?)?[A-Za-z\d]{20}|[\w-]{0,128}?(?=[a-z]{0,19}[A-Z\d])[A-Za-z\d]{20})/,
    /\beyJ[\w-]{8,256}\.eyJ[\w-]{8}/,
    /:\/\/[^\s:/@?#"]{1,64}:(?!\d{1,5}[?#,;]|\$\{|\$[A-Z_]{1,64}@|\{\{|\*{1,64}@)[^\s:/@"<>]{1,128}@/,
  ],
  // Joiners, direction marks and single variation selectors are left out of the first: emoji and many scripts need them.
  'invisible-unicode': [
    /[\u00AD\u180E\u200B\u202A-\u202E\u2060-\u2064\u2066-\u2069\u3164\uFEFF\u{E0000}-\u{E007F}]/u,
    /[ -~](?:\u200C|\u200D)[ -~]|[!-~](?:\u200E|\u200F)[!-~]|\p{Default_Ignorable_Code_Point}{3}/u,
  ],
} as const satisfies Record<string, readonly RegExp[]>

export type ScreenSet = keyof typeof SCREEN_SETS
