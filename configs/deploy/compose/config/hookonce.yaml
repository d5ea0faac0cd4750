admin:
  listen: ":8081"
  token: ${HOOKONCE_ADMIN_TOKEN}

storage:
  path: /data/hookonce-data

sources:
  stripe:
    provider: stripe
    secret: ${STRIPE_WEBHOOK_SECRET}

targets:
  app:
    url: http://host.docker.internal:3000/webhooks
