import type { PropsWithChildren } from 'hono/jsx'
import { Text } from './text'

// Who wrote something decides how far to trust it, so the user and the agent never look alike.

export const UserWords = ({ messages }: { messages: readonly string[] }) => (
  <figure class="voice user">
    <figcaption>The user said</figcaption>
    {messages.map((message) => (
      <blockquote>
        <Text value={message} />
      </blockquote>
    ))}
  </figure>
)

export const PastedWords = ({ texts }: { texts: readonly string[] }) =>
  texts.length === 0 ? null : (
    <figure class="voice agent">
      <figcaption>Pasted by the user, and written by someone else</figcaption>
      {texts.map((text) => (
        <blockquote>
          <Text value={text} />
        </blockquote>
      ))}
    </figure>
  )

export const AgentWords = ({ children }: PropsWithChildren) => (
  <figure class="voice agent">
    <figcaption>The agent’s own words, not verified</figcaption>
    <blockquote>{children}</blockquote>
  </figure>
)
