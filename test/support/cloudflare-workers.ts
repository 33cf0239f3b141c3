// Lets Node import modules that name `cloudflare:workers`. A test of what they do with it runs on workerd.
export {}
