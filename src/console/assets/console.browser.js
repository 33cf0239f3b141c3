// Every page works without this script. It keeps the inbox current, and saves some typing.

const REFRESH_MS = 3000

/** Swaps in the server's current version of the page's live part, and leaves the keyboard where it was. */
async function refresh(live) {
  const reply = await fetch(location.href, { headers: { 'x-refresh': '1' }, signal: AbortSignal.timeout(30_000) })
  if (reply.redirected) return location.reload()
  if (!reply.ok) throw new Error(`The guard answered ${reply.status}.`)
  const next = new DOMParser().parseFromString(await reply.text(), 'text/html')
  document.title = next.title
  const [summary, nextSummary] = [document, next].map((page) => page.querySelector('[data-summary]'))
  if (summary.textContent !== nextSummary.textContent) summary.textContent = nextSummary.textContent

  const nextLive = next.querySelector('[data-live]')
  if (live.isEqualNode(nextLive)) return
  const focused = live.contains(document.activeElement) && document.activeElement.id
  live.replaceChildren(...nextLive.childNodes)
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true })
}

async function keepCurrent(live) {
  const warning = document.querySelector('[data-stale]')
  for (;;) {
    // A tab in the background still counts requests in its title, but asks less often.
    await new Promise((resolve) => {
      setTimeout(resolve, document.hidden ? 10 * REFRESH_MS : REFRESH_MS)
      document.onvisibilitychange = resolve
    })
    warning.hidden = await refresh(live).then(
      () => true,
      () => false,
    )
  }
}

const live = document.querySelector('[data-live]')
if (live) keepCurrent(live)

// `npm start` prints a link with a key in its fragment, which a browser never sends to a server.
const credential = document.querySelector('[name=credential]')
const key = new URLSearchParams(location.hash.slice(1)).get('key')
if (credential && key) {
  credential.value = key
  history.replaceState(null, '', location.pathname + location.search)
}

for (const button of document.querySelectorAll('[data-copy]')) {
  button.hidden = !navigator.clipboard
  button.addEventListener('click', async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent)
    button.textContent = 'Copied'
  })
}
