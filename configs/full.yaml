# A tour of the settings. docs/configuration.md gives each one's type and default.
# `hookonce check -c full.yaml` names the environment variables that it needs.

listen: ":8080"                        # webhooks and health checks only: safe to expose
public_url: https://hooks.example.com  # how providers reach the listener above
trusted_proxies: [10.0.0.0/8]          # believe X-Forwarded-For from these
# tls: {cert: server.pem, key: server-key.pem}

admin:
  listen: 127.0.0.1:8081               # the dashboard, /api and /metrics: keep it private
  token: ${HOOKONCE_ADMIN_TOKEN}       # left out, one is generated into the storage folder
  # metrics_token: ${file:/run/secrets/metrics-token}
  base_path: /

storage:
  path: hookonce-data                  # beside this file
  # postgres: ${DATABASE_URL}          # for several nodes
  min_free: 1GiB

retention:
  events: 30d                          # after that, a finished event is deleted
  ids: 90d                             # but a repeat of it is still recognised

alerts:
  # url: ${SLACK_WEBHOOK_URL}
  backlog_age: 15m

log:
  level: info

sources:
  stripe:
    provider: stripe
    secret:                            # either is accepted while you rotate
      - ${STRIPE_WEBHOOK_SECRET}
      - ${STRIPE_OLD_WEBHOOK_SECRET}
    tolerance: 5m
    expect_every: 6h                   # alert after a longer silence

  github:
    provider: github
    secret: ${GITHUB_WEBHOOK_SECRET}
    max_body: 25MiB

  partner:                             # a sender with an HMAC scheme of its own
    provider: hmac
    secret: ${PARTNER_SECRET}
    hmac:
      header: X-Signature
      algorithm: sha256
      encoding: hex
      prefix: "sha256="
      timestamp_header: X-Timestamp
      signed: "{timestamp}.{body}"
    id: json:event.id                  # two requests with the same value are one event
    type: header:X-Event

  printer:                             # a sender that can only add a token to its URL
    provider: token
    secret: ${PRINTER_TOKEN}
    token: {query: key}
    id: ["form:device", "form:job"]    # both together identify an event
    allow_ips: [192.0.2.0/24]

  jobs:                                # your own services, which send an Idempotency-Key
    provider: idempotency-key
    secret: ${JOBS_TOKEN}

targets:
  billing:
    url: https://billing.example.com/webhooks
    sources: [stripe]
    types: ["invoice.*", "charge.succeeded"]
    when: body.livemode
    order_by: body.data.object.customer   # one event at a time for each customer
    retry: &patient                    # named here, and reused below
      min: 1s
      max: 1h
      for: 7d

  ledger:
    url: https://ledger.example.com/entries
    sources: stripe
    types: charge.succeeded
    transform: '{"event": id, "cents": body.data.object.amount}'
    secret: ${LEDGER_SECRET}           # whsec_...: signs as Standard Webhooks
    headers:
      Authorization: Bearer ${LEDGER_TOKEN}
    # tls: {ca: ca.pem, cert: client.pem, key: client-key.pem}
    key_header: X-Idempotency-Key
    timeout: 10s
    concurrency: 8
    rate: 100/s
    retry: *patient
    give_up_on: [410, 422]

  workers:
    url: http://127.0.0.1:3000/events
    sources: [github, partner, printer, jobs]
