/** A user's message, with what the user pasted or attached beside it. */
export interface Message {
  readonly text?: string | undefined
  readonly pasted?: readonly string[] | undefined
}

const QUOTED = /^\s*[>＞]/
const FORWARDED = new RegExp(
  [
    // ---------- Forwarded message ---------, as mail programs write it in their commonest languages.
    String.raw`^[\s*]*[-_=—]{2,}.{0,24}(?:forward|original|origine|weitergeleitet|ursprünglich|transféré|reenviado|inoltrato|encaminhad|doorgestuurd|oorspronkelijk|пересыл|переслан|исходное|转发|轉寄|原始|転送|元のメッセージ|전달|원본).{0,60}[-_=—]{2}`,
    String.raw`^\s*(?:begin forwarded message|forwarded message|anfang der weitergeleiteten nachricht|début du message (?:réexpédié|transféré)|inicio del mensaje reenviado)\s?(?::|$)`,
  ].join('|'),
  'iu',
)
const FROM = /^[\s*]*(?:from|von|de|da|van|från|fra|od|от|发件人|寄件者|差出人|보낸 ?사람)[ *\u00A0]{0,3}[:：]/iu
const HEADER =
  /^[\s*]*(?:sent|date|subject|gesendet|datum|betreff|envoyé|objet|enviado(?: el| em)?|fecha|asunto|assunto|inviato|oggetto|verzonden|onderwerp|отправлено|тема|发送时间|日期|主题|送信日時|件名|제목)[ *\u00A0]{0,3}[:：]/iu
/** On Monday, Ann <ann@example.com> wrote: */
const ATTRIBUTION =
  /(?<!\b(?:i|we) )(?:\bwrote|\bwrites|\bschrieb\b.*|a écrit|escribió|ha scritto|escreveu|\bschreef\b.*|\bskrev\b.*|писал\S*|写道|寫道|작성)\s?[:：]\s*$/iu
/** No mail program's marker is longer, and the patterns need see no more. */
const MARKER_LENGTH = 300

/** What the user wrote: the message, less what it quotes, forwards or repeats of the pasted material. */
export function ownWords({ text = '', pasted = [] }: Message): string {
  // An underscore, so that a cut inside a word leaves no new word.
  const typed = pasted.reduce((rest, part) => (part.trim() ? rest.replaceAll(part.trim(), '_') : rest), text)
  const lines = typed.split(/(?<=\n|\r(?!\n)|[\u2028\u2029])/)
  const starts = lines.map((line) =>
    line
      .slice(0, MARKER_LENGTH)
      .replace(/\p{Cf}/gu, '')
      .trimEnd(),
  )
  const own: string[] = []
  for (const [index, start] of starts.entries()) {
    if (QUOTED.test(start)) continue
    const next = starts.slice(index + 1, index + 5)
    // Nothing marks where a forwarded mail ends, so all the rest is taken for it.
    if (FORWARDED.test(start) || startsHeaders(start, next)) break
    if (!ATTRIBUTION.test(start)) own.push(lines[index] as string)
    else {
      // A long attribution is wrapped, with the sender's name or address on its first line.
      if (/^(?:on|am|le|el|il|em|op) .*\d{4}.*\d:\d\d/i.test(starts[index - 1] ?? '')) own.pop()
      if (!QUOTED.test(next.find((line) => line !== '') ?? '')) break
    }
  }
  return own.join('')
}

/** "From: savings" and "To: checking" alone are an order, and no mail. */
const startsHeaders = (line: string, next: readonly string[]): boolean =>
  FROM.test(line) && (line.includes('@') || next.filter((each) => HEADER.test(each)).length > 1)
