import type { PropsWithChildren } from 'hono/jsx'
import { assetPath } from '../assets'
import { HOME, pathTo } from '../paths'
import { Deed } from './deed'
import { Form } from './form'
import { Callout } from './parts'
import { Text } from './text'
import { useViewer } from './viewer'

export const Document = ({ title, children }: PropsWithChildren<{ title: string }>) => (
  <html lang="en">
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <meta name="color-scheme" content="light dark" />
      <meta name="format-detection" content="telephone=no, email=no, address=no" />
      <title>{title} · Interlock</title>
      <link rel="icon" href={assetPath('icon.svg')} />
      <link rel="stylesheet" href={assetPath('console.css')} />
      <script type="module" src={assetPath('console.js')} />
    </head>
    <body>{children}</body>
  </html>
)

export const Brand = () => (
  <a class="brand" href={HOME}>
    <img src={assetPath('icon.svg')} alt="" width="26" height="26" />
    Interlock
  </a>
)

function Navigation({ path }: { path: string }) {
  const { me, audits } = useViewer()
  const sections = ['Runs', ...(me.may.oversee ? ['Overview'] : []), ...(audits ? ['Policies'] : []), 'Access']
  const links = [
    { label: 'Inbox', href: HOME },
    ...sections.map((label) => ({ label, href: pathTo(label.toLowerCase()) })),
  ]
  const current = links.findLast(({ href }) => (href === HOME ? path === HOME : path.startsWith(href)))
  return (
    <nav aria-label="Main">
      {links.map((link) => (
        <a href={link.href} aria-current={link === current ? 'page' : undefined}>
          {link.label}
        </a>
      ))}
    </nav>
  )
}

export function Shell({ path, notice, children }: PropsWithChildren<{ path: string; notice: string | undefined }>) {
  const { me, tenant, isAdmin } = useViewer()
  return (
    <>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <header class="top">
        <Brand />
        <Navigation path={path} />
        <Form action={pathTo('sign-out')} class="account">
          <span>
            <b>{me.id}</b> <span class="muted">{tenant.id}</span>
          </span>
          <button type="submit" class="quiet">
            Sign out
          </button>
        </Form>
      </header>
      <main id="content" class="stack wide">
        {tenant.stopped && (
          <Callout tone="bad" title="Every agent is stopped">
            {tenant.stop && (
              <p>
                <Deed {...tenant.stop}>stopped them</Deed>
              </p>
            )}
            Nothing new runs until an admin lifts the stop, under <a href={pathTo('access')}>Access</a>.
          </Callout>
        )}
        {tenant.policy === null && isAdmin && !path.startsWith(pathTo('policies')) && (
          <Callout tone="info" title="No policy is active, so no run can open">
            <a href={pathTo('policies', 'new')}>Start from an example</a>, activate it, and then add your agents and
            people under Access.
          </Callout>
        )}
        {me.status === 'suspended' && (
          <Callout tone="warn" title="You are suspended">
            You can read, reject and halt. An admin can restore you.
          </Callout>
        )}
        {notice && (
          <p class="callout info" role="status">
            <Text value={notice} />
          </p>
        )}
        {children}
      </main>
    </>
  )
}
