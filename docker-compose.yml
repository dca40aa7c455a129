# Triage for a team. It needs POSTGRES_PASSWORD in a file named .env: see docs/operations.md.

x-triage: &triage
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: ${DATABASE_URL:-postgres://triage@postgres:5432/triage}
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    REDIS_URL: ${REDIS_URL:-redis://redis:6379/0}
    TRIAGE_URL: ${TRIAGE_URL:-http://localhost:8000}
    # A proxy on this machine arrives from Docker's own network, and nothing else can reach the port.
    TRIAGE_TRUSTED_PROXIES: ${TRIAGE_TRUSTED_PROXIES:-172.16.0.0/12,192.168.0.0/16}
    TRIAGE_DATA_DIR: /data
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  migrate:
    <<: *triage
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *triage
    command: [web, --host, 0.0.0.0, --port, "8000"]
    # This machine only. For others, put a proxy that ends HTTPS in front.
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  quick-worker:
    <<: *triage
    command: [worker, --lane, quick]

  long-worker:
    <<: *triage
    command: [worker, --lane, long]

  scheduler:
    <<: *triage
    command: [scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: triage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because on its first start the image briefly runs a server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, triage]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
  redis:
