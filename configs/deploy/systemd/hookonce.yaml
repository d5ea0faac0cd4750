# Put the signing secret in /etc/hookonce/stripe.secret and set the target's URL. Then:
#   sudo hookonce check -c /etc/hookonce/hookonce.yaml
#   sudo systemctl enable --now hookonce

storage:
  path: /var/lib/hookonce

sources:
  stripe:
    provider: stripe
    secret: ${file:/etc/hookonce/stripe.secret}

targets:
  app:
    url: http://127.0.0.1:3000/webhooks
