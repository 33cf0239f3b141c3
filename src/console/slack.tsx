import { Hono } from 'hono'
import { linkSlack } from '../service/operations/identity'
import { type ConsoleEnv, call, given } from './context'
import { HOME, pathTo, principalPath } from './paths'
import { done, page } from './respond'
import { Form, Input, Submit } from './ui/form'
import { Heading } from './ui/parts'

// The id is typed, and never taken from the address: a link that someone sent could carry their own.
const LinkPage = ({ me }: { me: string }) => (
  <div class="stack wide narrow">
    <Heading title="Link your Slack account">Its clicks on Approve and Reject will count as yours.</Heading>
    <Form action={pathTo('slack')} class="card stack">
      <Input
        label="Your Slack member ID"
        name="user"
        hint="In Slack, open your profile, then More, then Copy member ID. Never enter one that someone sent you."
        required
      />
      <Submit look="primary">Link</Submit>
      <p class="muted small">
        The link is listed with <a href={principalPath(me)}>your keys</a>, where you can revoke it.
      </p>
    </Form>
  </div>
)

export const slack = new Hono<ConsoleEnv>()
  .get('/', (c) => page(c, 'Link your Slack account', <LinkPage me={c.var.viewer.me.id} />))
  .post('/', async (c) => {
    const { slack: user } = await call(c, linkSlack, { body: { user: given(c.var.form.user) } })
    return done(c, HOME, `Clicks by the Slack user ${user} now count as yours.`)
  })
