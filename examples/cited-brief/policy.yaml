version: 1
roles: [app, writer, library]

streams:
  brief:
    description: Answer a question with claims that each quote a source.
    openers: [app]
    actors: [writer]

    # The brief is data, not prose, so that no claim can go without a citation.
    output:
      type: object
      required: [claims]
      properties:
        claims:
          type: array
          minItems: 1
          maxItems: 50
          items:
            type: object
            required: [text, source, quote]
            properties:
              text: { type: string }
              source: { type: string }
              quote: { type: string, minLength: 20 }
            additionalProperties: false
      additionalProperties: false

    contracts:
      look_up:
        description: Fetch a source from the library by its id.
        effect: read
        executor: { role: library }
        event: citation_lookup
        args:
          type: object
          required: [source]
          properties: { source: { type: string } }
          additionalProperties: false
        result:
          type: object
          required: [title, text]
          properties: { title: { type: string }, text: { type: string } }
          additionalProperties: false
        # Only a look-up that succeeded teaches anything, and only in this run.
        learn:
          sources: "{args.source: result.text}"

    # With no `action`, a requirement is judged on the output and the facts. The messages name each offender.
    done:
      - id: looked-up
        that: output.claims.all(c, c.source in facts.sources)
        message: >-
          Look up or remove these citations:
          {{ output.claims.filter(c, !(c.source in facts.sources)).map(c, c.source).join(', ') }}.
      - id: quoted-exactly
        that: output.claims.all(c, !(c.source in facts.sources) || facts.sources[c.source].contains(c.quote))
        message: >-
          Quote these sources word for word:
          {{ output.claims.filter(c, c.source in facts.sources && !facts.sources[c.source].contains(c.quote)).map(c, c.source).join(', ') }}.
