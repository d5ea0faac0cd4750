# Two nodes on PostgreSQL behind nginx. Set the target in config/hookonce.yaml, then:
#   export STRIPE_WEBHOOK_SECRET=whsec_... HOOKONCE_ADMIN_TOKEN=$(openssl rand -hex 24)
#   export POSTGRES_PASSWORD=$(openssl rand -hex 24)   # keep it: the database is created with it
#   docker compose up --build
name: hookonce-postgres

x-node: &node
  build: ../../..
  command: [serve, -c, /etc/hookonce/hookonce.yaml]
  environment:
    STRIPE_WEBHOOK_SECRET: ${STRIPE_WEBHOOK_SECRET:?}
    HOOKONCE_ADMIN_TOKEN: ${HOOKONCE_ADMIN_TOKEN:?}
    DATABASE_URL: postgres://hookonce:${POSTGRES_PASSWORD:?}@postgres/hookonce
  volumes:
    - ./config:/etc/hookonce:ro
  extra_hosts: [host.docker.internal:host-gateway]
  depends_on:
    postgres: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 60s

services:
  node1: *node
  node2: *node

  proxy:
    image: nginx:1.28-alpine
    ports:
      - 8080:8080 # webhooks
      - 127.0.0.1:8081:8081 # dashboard, for this machine only
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    networks:
      default: {ipv4_address: 172.28.80.10}
    depends_on: [node1, node2]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: hookonce
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, hookonce]
      interval: 2s
      retries: 30
    restart: unless-stopped

# The proxy has a fixed address so that trusted_proxies can name it alone.
networks:
  default:
    ipam:
      config:
        - {subnet: 172.28.80.0/24, ip_range: 172.28.80.128/25}

volumes:
  postgres:
