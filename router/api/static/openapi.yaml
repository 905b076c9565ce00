openapi: 3.1.0
info:
  title: Linkfleet
  version: "1"
  description: >-
    Finds the names in texts and links them to the entities of a knowledge base. The server also speaks
    the protocols of DBpedia Spotlight at /annotate, NIF at /nif and the Reconciliation API at /reconcile,
    which their own specifications describe.
  license: {name: Apache 2.0, identifier: Apache-2.0}
servers:
  - url: /
paths:
  /v1/link:
    post:
      operationId: link
      summary: Link the names in documents
      description: The body has at most 32 MiB, and may have a Content-Encoding of gzip.
      security:
        - token: []
        - {} # A server that was started without tokens
      parameters:
        - name: Linkfleet-Timeout
          in: header
          description: How many seconds the caller will wait.
          schema: {type: number, exclusiveMinimum: 0, maximum: 86400}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
            example:
              documents: [{id: d1, text: Marie Curie was born in Warsaw., lang: en}]
              candidates: 2
      responses:
        "200":
          description: The documents' links. A document with no match has an empty list.
          headers:
            Linkfleet-Revision: {required: true, schema: {type: string}}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Answer"}
        "400": {$ref: "#/components/responses/Problem", description: "The request is malformed or over a limit, or a span does not fit its text."}
        "401": {$ref: "#/components/responses/Problem", description: The token is missing or not accepted.}
        "403": {$ref: "#/components/responses/Problem", description: A web page of another origin sent the request.}
        "408": {$ref: "#/components/responses/Problem", description: The body did not arrive in time.}
        "413": {$ref: "#/components/responses/Problem", description: The body is too large.}
        "415": {$ref: "#/components/responses/Problem", description: The Content-Encoding is not gzip.}
        "429": {$ref: "#/components/responses/Passing", description: The server is overloaded.}
        "500": {$ref: "#/components/responses/Problem", description: The server is at fault.}
        "503": {$ref: "#/components/responses/Passing", description: A shard or the encoder is out of reach.}
        "504": {$ref: "#/components/responses/Problem", description: The time-out passed.}
  /healthz:
    get:
      operationId: health
      summary: Ask whether the process runs
      responses:
        "200": {$ref: "#/components/responses/Word"}
  /readyz:
    get:
      operationId: readiness
      summary: Ask whether the server wants requests
      responses:
        "200": {$ref: "#/components/responses/Word"}
        "503": {$ref: "#/components/responses/Word", description: It is about to stop.}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: A line of the server's token file, or the token of a Kubernetes ServiceAccount that it accepts.
  responses:
    Word:
      description: It does.
      content:
        text/plain:
          schema: {type: string}
    Problem:
      description: A failure.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Passing:
      description: A failure that is worth another try.
      headers:
        Retry-After: {required: true, description: Seconds to wait., schema: {type: integer}}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Request:
      type: object
      description: A null counts as absent.
      required: [documents]
      additionalProperties: false
      properties:
        documents:
          type: array
          maxItems: 10000
          items: {$ref: "#/components/schemas/Document"}
        threshold:
          type: [number, "null"]
          minimum: 0
          maximum: 1
          description: The lowest score of a link. The default is the revision's.
        offsets:
          enum: [codepoints, utf8, utf16, "", null]
          default: codepoints
          description: What `start` and `end` count, in the request and in its answer.
        candidates:
          type: [integer, "null"]
          minimum: 0
          maximum: 1000
          description: How many of each mention's candidates to list.
        types:
          type: [array, "null"]
          maxItems: 1000
          items: {type: string}
          description: Keep only the links to entities with one of these types, in any letter case. No worse candidate takes a dropped link's place.
        nil:
          type: [boolean, "null"]
          description: Also return the names that were found and not linked.
        detectOnly:
          type: [boolean, "null"]
          description: Find names without linking them. `threshold` then applies to `mentionScore`, and is 0.5 by default.
        bareNames:
          type: [boolean, "null"]
          description: Each text is one name with no context, and gets exactly one mention.
        partial:
          type: [boolean, "null"]
          description: Answer without the shards that are out of reach, rather than fail.
    Document:
      type: object
      description: Other fields are ignored, so that records can be sent as they are stored.
      required: [text]
      properties:
        id:
          type: [string, number, "null"]
          description: It comes back as a string.
        text: {type: string, maxLength: 1000000}
        lang:
          type: [string, "null"]
          maxLength: 64
          examples: [de, pt-BR]
        mentions:
          type: [array, "null"]
          maxItems: 100000
          description: If present, exactly these spans are linked, in this order.
          items: {$ref: "#/components/schemas/GivenMention"}
    GivenMention:
      type: object
      required: [start, end]
      properties:
        start: {type: integer, minimum: 0, maximum: 4000000}
        end: {type: integer, minimum: 1, maximum: 4000000, description: Exclusive.}
        type:
          type: [string, "null"]
          description: LOC, GPE and FAC mark a place.
        candidates:
          type: [array, "null"]
          maxItems: 1000
          items: {type: string}
          description: If present, the only entities that it may mean. They all come back with scores.
    Answer:
      type: object
      required: [revision, threshold, documents]
      properties:
        revision: {type: string, description: "Names the model, index and settings that answered."}
        threshold: {$ref: "#/components/schemas/Score", description: "The lowest score of a link: the request's, or else the revision's."}
        documents:
          type: array
          description: In the request's order.
          items: {$ref: "#/components/schemas/LinkedDocument"}
        missingShards:
          type: array
          description: The shards that a partial answer lacks.
          items: {type: integer}
    LinkedDocument:
      type: object
      required: [mentions]
      properties:
        id: {type: string}
        mentions:
          type: array
          items: {$ref: "#/components/schemas/Mention"}
        degraded: {$ref: "#/components/schemas/Strings", description: "The outside services that failed, and so proposed nothing."}
    Mention:
      type: object
      required: [start, end, text, entity, score]
      properties:
        start: {type: integer}
        end: {type: integer, description: Exclusive.}
        text: {type: string}
        entity:
          type: [string, "null"]
          description: Null if there is no candidate, or the best is below the threshold or of another type.
        label: {type: string}
        types: {$ref: "#/components/schemas/Strings"}
        url: {type: string, description: As the knowledge base gives it. Check its scheme before making it a link.}
        score: {$ref: "#/components/schemas/Score", description: The chance that the span is a name of its best candidate.}
        mentionScore: {$ref: "#/components/schemas/Score", description: The chance that a span that was not given is a name at all.}
        sources: {$ref: "#/components/schemas/Strings", description: The sources that proposed the entity.}
        candidates:
          type: array
          description: Best first.
          items: {$ref: "#/components/schemas/Candidate"}
    Candidate:
      type: object
      required: [entity, label, score, sources]
      properties:
        entity: {type: string}
        label: {type: string}
        description: {type: string}
        types: {$ref: "#/components/schemas/Strings"}
        url: {type: string}
        score: {$ref: "#/components/schemas/Score"}
        sources: {$ref: "#/components/schemas/Strings"}
    Score: {type: number, minimum: 0, maximum: 1}
    Strings:
      type: array
      items: {type: string}
    Problem:
      type: object
      description: As in RFC 9457.
      required: [type, title, status, detail]
      properties:
        type:
          enum:
            - urn:linkfleet:problem:bad-request
            - urn:linkfleet:problem:unauthenticated
            - urn:linkfleet:problem:foreign-origin
            - urn:linkfleet:problem:not-found
            - urn:linkfleet:problem:method-not-allowed
            - urn:linkfleet:problem:incomplete
            - urn:linkfleet:problem:too-large
            - urn:linkfleet:problem:unsupported-encoding
            - urn:linkfleet:problem:overloaded
            - urn:linkfleet:problem:internal
            - urn:linkfleet:problem:unavailable
            - urn:linkfleet:problem:missing-shard
            - urn:linkfleet:problem:timeout
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The place, the cause and the remedy."}
