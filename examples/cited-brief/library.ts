import { readdirSync, readFileSync } from 'node:fs'
import { NotPerformed } from 'interlock-guard'

const SOURCES = new URL('sources/', import.meta.url)

/** Serves the invented reports in sources/. A source's id is its file's name without `.md`. */
export const library = {
  look_up({ source }: { source: string }) {
    const file = readdirSync(SOURCES).find((name) => name === `${source}.md`)
    if (!file) throw new NotPerformed(`The library has no source ${source}.`)
    const [heading = '', ...lines] = readFileSync(new URL(file, SOURCES), 'utf8').split(/\r?\n/)
    return { title: heading.replace('# ', ''), text: lines.join(' ').trim() }
  },
}
