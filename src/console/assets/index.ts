import { Hono } from 'hono'
import { sha256 } from '../../base/hash'
import { pathTo } from '../paths'
import base from './base.css'
import script from './console.browser.js'
import icon from './icon.svg'
import live from './live.browser.js'
import pages from './pages.css'
import parts from './parts.css'

const asset = (type: string, text: string) => ({ type, text, version: sha256(text).slice(0, 12) })

const ASSETS = {
  'console.css': asset('text/css', base + parts + pages),
  'console.js': asset('text/javascript', script + live),
  'icon.svg': asset('image/svg+xml', icon),
}

/** The address changes with the content, so a browser may keep it for good. */
export const assetPath = (name: keyof typeof ASSETS): string => `${pathTo('assets', name)}?v=${ASSETS[name].version}`

export const assets = new Hono()
for (const [name, { type, text, version }] of Object.entries(ASSETS)) {
  assets.get(`/${name}`, (c) =>
    c.body(text, 200, {
      'content-type': `${type}; charset=utf-8`,
      'cache-control': c.req.query('v') === version ? 'public, max-age=31536000, immutable' : 'no-store',
    }),
  )
}
