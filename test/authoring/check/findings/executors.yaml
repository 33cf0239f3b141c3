- name: a template in the host
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://«{id}.example.com/|api.example.com/{id}»" } }
- name: reserved expansion
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/{«+|»id}" } }
- name: an open brace
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/{id«|}»" } }
- name: a message template in a URL
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/«{{ args.id }}|{id}»" } }
- name: a second query
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/?a=1{«?|&»id}" } }
- name: a body on a GET
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", method: «GET|POST», body: args } }
- name: a secret whose name cannot exist
  code: bad-template
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", secret: "shop«/|-»{{ input.shop }}" } }
- name: a URL that names no arg
  code: unknown-field
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/{«idd|id»}" } }
- name: a response with no such member
  code: unknown-field
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", result: response.«data|body» } }
- name: a secret chosen by args
  code: out-of-scope
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", secret: "shop-{{ «args|input».id }}" } }
- name: a body that reads the response
  code: out-of-scope
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", body: «response|args» } }
- name: a poll that reads history
  code: out-of-scope
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", poll: { url: response.body.url, until: "«count('get') > 0|response.body.done»" } } }
- name: a broken failed_when
  code: cel-syntax
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", failed_when: "response.body.ok «=|==» false" } }
- name: a credential in headers
  code: bad-header
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", headers: { «Authorization|Accept»: x } } }
- name: a header of the guard's
  code: bad-header
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", headers: { «Idempotency-Key|Content-Type»: x } } }
- name: an arg in a header
  code: bad-header
  contract: |
    args: { type: object, required: [id], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/", headers: { X-Id: "«{{ args.id }}|fixed»" } } }
- name: a path that needs an optional arg
  code: optional-field
  contract: |
    args: { type: object, required: [«|id»], properties: { id: { type: string } } }
    executor: { http: { url: "https://api.example.com/{id}" } }
- name: an agent that chooses its customer
  code: secret-by-actor
  policy: |
    version: 1
    roles: [agent, app]
    streams:
      s:
        actors: [agent]
        openers: [«agent, |»app]
        contracts: { get: { effect: read, executor: { mcp: { url: "https://a.example.com/", secret: "{{ input.shop }}" } } } }
- name: a colon in a tool's name
  code: unusable-tool
  stream: "contracts: { files«:|_»read: { effect: read } }"
- name: a choice at the top of a schema
  code: unusable-tool
  contract: "args: «{ oneOf: [{ required: [a] }] }|{ properties: { a: { oneOf: [{ type: string }] } } }»"
