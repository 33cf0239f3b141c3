// Every page works without this script, which saves some typing.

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

// Such a link takes along what has been typed into its form.
document.addEventListener('click', (event) => {
  const link = event.target.closest('form a[data-carries]')
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return
  event.preventDefault()
  const form = link.closest('form')
  const button = Object.assign(document.createElement('button'), { formAction: link.href, hidden: true })
  form.appendChild(button).click()
  button.remove()
})

// The policy editor grows with its text, and its line numbers with it.
document.addEventListener('input', ({ target }) => {
  const numbers = target.closest('.editor')?.querySelector('ol')
  if (!numbers) return
  target.rows = Math.max(target.rows, target.value.split('\n').length + 1)
  while (numbers.children.length < target.rows) numbers.append(document.createElement('li'))
  target.scrollTop = 0
})
