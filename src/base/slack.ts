/** The names of the stored secrets that connect a tenant to its Slack app. */
export const SLACK_SECRETS = { token: 'slack-bot-token', signing: 'slack-signing-secret' } as const
