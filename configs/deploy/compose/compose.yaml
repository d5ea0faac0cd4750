# One node on its embedded store. Set the target in config/hookonce.yaml, then:
#   export STRIPE_WEBHOOK_SECRET=whsec_... HOOKONCE_ADMIN_TOKEN=$(openssl rand -hex 24)
#   docker compose up --build
name: hookonce

services:
  hookonce:
    build: ../../..
    command: [serve, -c, /etc/hookonce/hookonce.yaml]
    environment:
      STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:?}
      HOOKONCE_ADMIN_TOKEN: ${HOOKONCE_ADMIN_TOKEN:?}
    ports:
      - 8080:8080 # webhooks
      - 127.0.0.1:8081:8081 # dashboard, for this machine only
    volumes:
      # The folder rather than the file, so that an editor's save is seen and reloaded.
      - ./config:/etc/hookonce:ro
      - data:/data
    extra_hosts: [host.docker.internal:host-gateway]
    restart: unless-stopped
    stop_grace_period: 60s

volumes:
  data:
