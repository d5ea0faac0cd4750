trusted_proxies: [172.28.80.10]

admin:
  listen: ":8081"
  token: ${HOOKONCE_ADMIN_TOKEN}

storage:
  postgres: ${DATABASE_URL}

sources:
  stripe:
    provider: stripe
    secret: ${STRIPE_WEBHOOK_SECRET}

targets:
  app:
    url: http://host.docker.internal:3000/webhooks
