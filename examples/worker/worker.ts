import { createGateway } from 'ai'
import { supportAgent } from './agent'

export default supportAgent((env) => createGateway({ apiKey: env.AI_GATEWAY_KEY })(env.MODEL))
