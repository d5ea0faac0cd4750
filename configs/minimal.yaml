# The least that hookonce needs: one source and one target.
#
#   STRIPE_WEBHOOK_SECRET=whsec_... hookonce serve -c minimal.yaml

sources:
  stripe:                              # Stripe posts to /hooks/stripe, on port 8080
    provider: stripe
    secret: ${STRIPE_WEBHOOK_SECRET}   # read from the environment

targets:
  app:                                 # gets every event, and is retried for three days
    url: http://127.0.0.1:3000/webhooks
