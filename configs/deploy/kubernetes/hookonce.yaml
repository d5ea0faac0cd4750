storage:
  path: /data/hookonce-data

sources:
  stripe:
    provider: stripe
    secret: ${file:/etc/hookonce/stripe}

targets:
  app:
    url: http://app/webhooks
