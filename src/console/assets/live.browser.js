// Keeps a page's live part current, without moving what someone is about to press or dropping what they have typed.

const REFRESH_MS = 3000

const all = (root, selector) => [...root.querySelectorAll(selector)]
const controlsIn = (root) => all(root, 'form [name]:is(input, select, textarea)')
const keyOf = ({ form, name }) => [form.getAttribute('action'), form.elements.form?.value, name].join(' ')

/** What a part says, less what differs at every rendering. */
const contentOf = (part) => part.innerHTML.replace(/name="nonce" value="\w+"|(<time[^>]*>)[^<]*/g, '$1')

function updateTimes(part, next) {
  const times = all(next, 'time')
  for (const [index, time] of all(part, 'time').entries()) time.textContent = times[index]?.textContent ?? ''
}

const isTyped = ({ value, defaultValue = value }) => value !== defaultValue

/** For a form that has gone, as when someone else answered first. */
function keepTyped(live, controls) {
  if (controls.length === 0) return
  const textContent = `What you typed: ${controls.map(({ value }) => value).join(' · ')}`
  live.before(Object.assign(document.createElement('p'), { className: 'callout plain text', textContent }))
}

/** The old controls move into the new content. That keeps `rules` too, so an answer covers no reason that came since. */
function replaceContent(live, next) {
  const focused = live.contains(document.activeElement) ? document.activeElement : undefined
  const old = new Map(controlsIn(live).map((control) => [keyOf(control), control]))
  for (const control of controlsIn(next)) control.replaceWith(old.get(keyOf(control)) ?? control)
  const opened = all(live, 'details[open] > summary').map(({ textContent }) => textContent)
  for (const summary of all(next, 'summary')) summary.parentElement.open = opened.includes(summary.textContent)
  keepTyped(live, controlsIn(live).filter(isTyped))
  live.replaceChildren(...next.childNodes)
  const isSame = ({ nodeName, textContent }) => nodeName === focused?.nodeName && textContent === focused.textContent
  const target = focused?.isConnected ? focused : all(live, 'a, button, summary').find(isSame)
  target?.focus({ preventScroll: true })
}

/** Only lines of fixed height change. A row that has left the list stays, and says so. */
function updateRows(live, next) {
  const current = new Map(all(next, 'li[id]').map((row) => [row.id, row]))
  for (const row of all(live, 'li[id]')) {
    const now = current.get(row.id)
    current.delete(row.id)
    row.classList.toggle('gone', !now)
    const [state, meta] = all(row, '.line')
    const hasExpired = Date.parse(row.dataset.expires) <= Date.now()
    if (!now) state.textContent = hasExpired ? 'Expired' : 'No longer listed'
    else for (const [index, line] of all(now, '.line').entries()) [state, meta][index].replaceWith(line)
  }
  const arrivals = live.querySelector('[data-arrivals]')
  arrivals.querySelector('ul').append(...current.values())
  arrivals.hidden &&= current.size === 0
}

async function keepCurrent(live) {
  let shown = contentOf(live)

  async function refresh() {
    const headers = { 'x-refresh': live.dataset.version }
    const reply = await fetch(live.dataset.live, { headers, signal: AbortSignal.timeout(30_000) })
    const hasTyped = controlsIn(live).some(isTyped)
    if (reply.redirected && !hasTyped) return location.assign(live.dataset.live)
    if (reply.redirected || !reply.ok) throw new Error(`The guard answered ${reply.status}.`)
    if (reply.status === 204) return
    const page = new DOMParser().parseFromString(await reply.text(), 'text/html')
    document.title = page.title
    const [summary, nextSummary] = [document, page].map((each) => each.querySelector('[data-summary]'))
    if (summary?.textContent !== nextSummary?.textContent) summary.textContent = nextSummary.textContent

    const next = page.querySelector('[data-live]')
    live.dataset.version = next.dataset.version
    if ('list' in live.dataset && live.querySelector('li[id]') && !document.hidden) {
      shown = undefined
      return updateRows(live, next)
    }
    const content = contentOf(next)
    if (content === shown) return updateTimes(live, next)
    shown = content
    replaceContent(live, next)
  }

  const warning = document.querySelector('[data-stale]')
  for (;;) {
    // A tab in the background still counts requests in its title, but asks less often.
    await new Promise((resolve) => {
      setTimeout(resolve, document.hidden ? 10 * REFRESH_MS : REFRESH_MS)
      document.onvisibilitychange = resolve
    })
    warning.hidden = await refresh().then(
      () => true,
      () => false,
    )
  }
}

for (const live of all(document, '[data-live]')) keepCurrent(live)
