openapi: 3.0.3
info:
  title: hookonce admin API
  version: "1"
  description: |
    Served on the admin listener, under `admin.base_path`. Unknown query parameters and unknown JSON
    fields are errors. Every POST honours `Idempotency-Key`. Times in replies are in UTC.
  license: {name: MIT}
security:
  - token: []
  - session: []

paths:
  /api/events:
    get:
      operationId: listEvents
      summary: List events, newest first
      parameters:
        - {name: source, in: query, schema: {type: string}}
        - {name: type, in: query, schema: {$ref: "#/components/schemas/TypePattern"}}
        - {name: target, in: query, schema: {type: string}}
        - name: status
          in: query
          description: That of the delivery to `target` if one is named, and otherwise that of the event.
          schema: {$ref: "#/components/schemas/Status"}
        - {name: since, in: query, description: Inclusive., schema: {$ref: "#/components/schemas/Moment"}}
        - {name: until, in: query, description: Exclusive., schema: {$ref: "#/components/schemas/Moment"}}
        - {name: q, in: query, schema: {$ref: "#/components/schemas/Search"}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page. That of a text search may be short or empty and still have a `next`.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventList"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}:
    parameters: [{$ref: "#/components/parameters/Event"}, {$ref: "#/components/parameters/EventSource"}]
    get:
      operationId: showEvent
      summary: Show an event with its headers and history
      responses:
        "200":
          description: The event, which here always has `headers`, `query`, `copies` and `actions`.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Event"
                  - {type: object, required: [headers, query, copies, actions]}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}/body:
    parameters: [{$ref: "#/components/parameters/Event"}, {$ref: "#/components/parameters/EventSource"}]
    get:
      operationId: downloadBody
      summary: Download the body as it came
      responses:
        "200": {$ref: "#/components/responses/Download"}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}/copies/{copy}/body:
    parameters:
      - $ref: "#/components/parameters/Event"
      - $ref: "#/components/parameters/EventSource"
      - {name: copy, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    get:
      operationId: downloadCopy
      summary: Download the body of a repeat that differed
      responses:
        "200": {$ref: "#/components/responses/Download"}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}/replay:
    parameters: [{$ref: "#/components/parameters/Event"}, {$ref: "#/components/parameters/EventSource"}]
    post:
      operationId: replayEvent
      summary: Send an event again
      description: It goes to `target`; else to those whose delivery is dead or pending; else to all that want it today.
      parameters: [{$ref: "#/components/parameters/Key"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                target: {type: string}
                new_key: {type: boolean, description: "Use a new idempotency key, so that the target acts again."}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}/discard:
    parameters: [{$ref: "#/components/parameters/Event"}, {$ref: "#/components/parameters/EventSource"}]
    post:
      operationId: discardEvent
      summary: Give up an event's dead and pending deliveries
      parameters: [{$ref: "#/components/parameters/Key"}]
      requestBody:
        content:
          application/json:
            schema: {type: object, additionalProperties: false, properties: {target: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Problem"}
  /api/events/{id}/erase:
    parameters: [{$ref: "#/components/parameters/Event"}, {$ref: "#/components/parameters/EventSource"}]
    post:
      operationId: eraseEvent
      summary: Remove an event and its refused copies, and keep its dedupe record
      parameters: [{$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Problem"}

  /api/replays:
    post:
      operationId: replayEvents
      summary: Replay the deliveries that match a filter
      parameters: [{$ref: "#/components/parameters/Key"}]
      requestBody: {$ref: "#/components/requestBodies/Bulk"}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/RunningJob"}
        default: {$ref: "#/components/responses/Problem"}
  /api/discards:
    post:
      operationId: discardEvents
      summary: Give up the dead and pending deliveries that match a filter
      parameters: [{$ref: "#/components/parameters/Key"}]
      requestBody: {$ref: "#/components/requestBodies/Bulk"}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/RunningJob"}
        default: {$ref: "#/components/responses/Problem"}
  /api/erasures:
    post:
      operationId: eraseEvents
      summary: Remove the events and refused requests that match a filter
      parameters: [{$ref: "#/components/parameters/Key"}]
      requestBody: {$ref: "#/components/requestBodies/Bulk"}
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/RunningJob"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs:
    get:
      operationId: listJobs
      summary: List the bulk jobs of the last day, newest first
      responses:
        "200":
          description: The jobs.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs]
                properties: {jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/{id}:
    get:
      operationId: showJob
      summary: Show how far a job has come
      parameters: [{$ref: "#/components/parameters/Job"}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}
  /api/jobs/{id}/cancel:
    post:
      operationId: cancelJob
      summary: Stop a job; what it has done stays done
      parameters: [{$ref: "#/components/parameters/Job"}, {$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        default: {$ref: "#/components/responses/Problem"}

  /api/sources:
    get:
      operationId: listSources
      summary: List the sources
      responses:
        "200":
          description: The sources, by name.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [sources]
                properties: {sources: {type: array, items: {$ref: "#/components/schemas/Source"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/sources/{name}/reverify:
    post:
      operationId: reverifySource
      summary: Check refused requests again, and admit the authentic ones
      parameters: [{$ref: "#/components/parameters/Name"}, {$ref: "#/components/parameters/Key"}]
      responses:
        "200":
          description: What became of them.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [checked, admitted, repeats, still_refused]
                properties:
                  checked: {type: integer}
                  admitted: {type: integer}
                  repeats: {type: integer, description: "Authentic, but their event had got through already."}
                  still_refused: {type: integer}
        default: {$ref: "#/components/responses/Problem"}
  /api/rejections:
    get:
      operationId: listRejections
      summary: List refused requests, newest first
      parameters:
        - {name: source, in: query, schema: {type: string}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [rejections, total, next]
                properties:
                  rejections: {type: array, items: {$ref: "#/components/schemas/Rejection"}}
                  total: {type: integer}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
  /api/targets:
    get:
      operationId: listTargets
      summary: List the targets
      responses:
        "200":
          description: The targets, by name.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [targets]
                properties: {targets: {type: array, items: {$ref: "#/components/schemas/Target"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/targets/{name}/pause:
    post:
      operationId: pauseTarget
      summary: Hold a target's deliveries; it keeps collecting
      parameters: [{$ref: "#/components/parameters/Name"}, {$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/Target"}
        default: {$ref: "#/components/responses/Problem"}
  /api/targets/{name}/resume:
    post:
      operationId: resumeTarget
      summary: Deliver to a paused target again
      parameters: [{$ref: "#/components/parameters/Name"}, {$ref: "#/components/parameters/Key"}]
      responses:
        "200": {$ref: "#/components/responses/Target"}
        default: {$ref: "#/components/responses/Problem"}
  /api/activity:
    get:
      operationId: showActivity
      summary: Count recent traffic
      parameters:
        - {name: span, in: query, schema: {type: string, enum: [hour, day], default: hour}}
      responses:
        "200":
          description: Even buckets, oldest first.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [buckets]
                properties: {buckets: {type: array, items: {$ref: "#/components/schemas/Bucket"}}}
        default: {$ref: "#/components/responses/Problem"}

  /api/backup:
    get:
      operationId: downloadBackup
      summary: Stream one snapshot of the store
      description: If the backup fails on the way, the connection is broken off.
      responses:
        "200": {$ref: "#/components/responses/Download"}
        default: {$ref: "#/components/responses/Problem"}
  /api/openapi.yaml:
    get:
      operationId: showOpenAPI
      summary: This file
      responses:
        "200": {description: The file., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: showMetrics
      summary: Prometheus metrics, which `admin.metrics_token` opens too
      responses:
        "200": {description: The metrics., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: hookonce_session}

  parameters:
    Event: {name: id, in: path, required: true, description: "hookonce's ID or the provider's, percent-encoded.", schema: {type: string}}
    EventSource: {name: source, in: query, description: Needed only if several sources have the provider's ID., schema: {type: string}}
    Job: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
    Cursor: {name: cursor, in: query, description: The `next` of the page before., schema: {type: string}}
    Key:
      name: Idempotency-Key
      in: header
      description: For a day, a repeat gets the first answer and does nothing. The same key with another request is 422.
      schema: {type: string, minLength: 1, maxLength: 255}

  requestBodies:
    Bulk:
      required: true
      description: At least one filter must be given.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              source: {type: string}
              type: {$ref: "#/components/schemas/TypePattern"}
              target: {type: string}
              status: {$ref: "#/components/schemas/Status"}
              since: {$ref: "#/components/schemas/Moment"}
              until: {$ref: "#/components/schemas/Moment"}
              q: {$ref: "#/components/schemas/Search"}
              dry_run: {type: boolean, description: "Count, and change nothing."}
              new_key: {type: boolean, description: For replays only.}
              to: {type: string, description: "For replays only: send to this target instead, and discard orphaned deliveries."}

  responses:
    Problem:
      description: An error, as in RFC 9457.
      content:
        application/problem+json:
          schema:
            type: object
            additionalProperties: false
            required: [title, status, detail]
            properties: {title: {type: string}, status: {type: integer}, detail: {type: string}}
    Download:
      description: An attachment.
      content: {application/octet-stream: {schema: {type: string, format: binary}}}
    Result:
      description: What was done.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id, at, targets]
            properties:
              id: {$ref: "#/components/schemas/ID"}
              at: {$ref: "#/components/schemas/Time"}
              targets: {type: array, items: {type: string}}
              rejections: {type: integer, description: Refused requests erased with the event.}
    Job:
      description: The job, or the counts of a dry run.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    RunningJob:
      description: The job, which was still running after a second.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    Target:
      description: The target as it now stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Target"}}}

  schemas:
    ID: {type: string, pattern: "^[0-9A-Z]{26}$", description: "hookonce's own ID, a ULID."}
    Time: {type: string, format: date-time}
    Status: {type: string, enum: [pending, delivered, dead, discarded, unrouted]}
    Moment: {type: string, description: "An RFC 3339 time, a date in UTC, or an age such as `2h` or `3d`."}
    TypePattern: {type: string, description: "An event type, in which `*` stands for any run of characters."}
    Search: {type: string, description: "An ID of either kind; else text to find in IDs and bodies, in any letter case."}
    Next: {type: string, description: "The cursor of the next page, or empty at the end."}
    Counts: {type: object, additionalProperties: {type: integer}}

    EventList:
      type: object
      additionalProperties: false
      required: [events, next]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {$ref: "#/components/schemas/Next"}
        searched_to: {type: string, format: date-time, description: How far back an unfinished text search has looked.}
    Event:
      type: object
      additionalProperties: false
      required: [id, provider_id, source, type, status, received_at, size, duplicates, differing, deliveries]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        provider_id: {type: string, description: Empty if the provider sent none.}
        source: {type: string}
        type: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        received_at: {$ref: "#/components/schemas/Time"}
        size: {type: integer, description: "Of the body, in bytes."}
        duplicates: {type: integer}
        differing: {type: integer, description: Those of the duplicates that had another body.}
        deliveries: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        headers: {type: object, additionalProperties: {type: array, items: {type: string}}}
        query: {type: string}
        damaged: {type: boolean, description: The stored request fails its checksum.}
        copies:
          type: array
          description: The newest three repeats that differed.
          items:
            type: object
            additionalProperties: false
            required: [id, received_at, size]
            properties:
              id: {$ref: "#/components/schemas/ID"}
              received_at: {$ref: "#/components/schemas/Time"}
              size: {type: integer}
        actions:
          type: array
          description: What operators did, oldest first.
          items:
            type: object
            additionalProperties: false
            required: [at, action, targets, by]
            properties:
              at: {$ref: "#/components/schemas/Time"}
              action: {type: string}
              targets: {type: array, items: {type: string}}
              by: {type: string}
              job: {$ref: "#/components/schemas/ID"}
    Delivery:
      type: object
      additionalProperties: false
      required: [target, status, idempotency_key, tries, attempts]
      properties:
        target: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        idempotency_key: {type: string}
        order_key: {type: string}
        orphaned: {type: boolean, description: Held because its source or target has left the configuration.}
        next_attempt_at: {$ref: "#/components/schemas/Time"}
        error: {type: string, description: Why a dead delivery was given up.}
        tries: {type: integer}
        attempts:
          type: array
          description: The first and the newest, 20 at most.
          items:
            type: object
            additionalProperties: false
            required: [number, at, duration_ms, status, reply]
            properties:
              number: {type: integer}
              at: {$ref: "#/components/schemas/Time"}
              duration_ms: {type: number}
              status: {type: integer, description: "The HTTP status, or 0 if `error` says why no reply came."}
              error: {type: string}
              reply: {type: string, description: The start of the reply's body.}
    Job:
      type: object
      additionalProperties: false
      required: [action, filter, new_key, dry_run, by, started_at, state, total, events, targets, skipped]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        action: {type: string, enum: [replay, discard, erase]}
        filter: {type: object, additionalProperties: {type: string}, description: "The filter, with its ages turned into times. An erasure's `q` is left out."}
        new_key: {type: boolean}
        to: {type: string}
        dry_run: {type: boolean, description: A dry run has no `id`.}
        by: {type: string}
        started_at: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [running, done, cancelled]}
        total: {type: integer, description: "Events selected, or 0 until they are counted."}
        events: {type: integer, description: Events touched so far.}
        targets: {$ref: "#/components/schemas/Counts"}
        skipped: {type: integer, description: Events selected to which the action does not apply.}
        rejections: {type: integer, description: "Refused requests erased, which only the reply to the POST tells."}
    Source:
      type: object
      description: "`events` counts those stored, by status. The other counts are of the last 24 hours."
      additionalProperties: false
      required: [name, provider, url, orphaned, events, received, repeated, refused]
      properties:
        name: {type: string}
        provider: {type: string}
        url: {type: string, description: The URL to register at the provider.}
        orphaned: {type: boolean}
        events: {$ref: "#/components/schemas/Counts"}
        received: {type: integer}
        repeated: {type: integer}
        refused: {type: integer}
        last_event_at: {$ref: "#/components/schemas/Time"}
    Target:
      type: object
      description: "`deliveries` counts those stored, by status. `attempts`, `succeeded` and `latency_ms` are of the last hour."
      additionalProperties: false
      required: [name, host, state, paused, deliveries, orphans, attempts, succeeded, latency_ms]
      properties:
        name: {type: string}
        host: {type: string}
        state: {type: string, enum: [active, throttled, down, paused, orphaned]}
        paused: {type: boolean}
        down_since: {$ref: "#/components/schemas/Time"}
        deliveries: {$ref: "#/components/schemas/Counts"}
        orphans: {type: integer}
        oldest_pending_at: {$ref: "#/components/schemas/Time"}
        attempts: {type: integer}
        succeeded: {type: integer}
        latency_ms: {type: number}
        last_error: {type: string}
        last_error_at: {$ref: "#/components/schemas/Time"}
        last_error_event: {$ref: "#/components/schemas/ID"}
    Rejection:
      type: object
      additionalProperties: false
      required: [id, source, at, cause, diagnosis, client, size]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        source: {type: string}
        at: {$ref: "#/components/schemas/Time"}
        cause: {type: string}
        diagnosis: {type: string}
        client: {type: string}
        size: {type: integer, description: "Of the body and headers, or 0 if they were not kept."}
    Bucket:
      type: object
      additionalProperties: false
      required: [start, received, repeated, refused, failed, delivered]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        received: {type: integer}
        repeated: {type: integer}
        refused: {type: integer}
        failed: {type: integer}
        delivered: {type: integer}
