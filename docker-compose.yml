# Needs POSTGRES_PASSWORD and CLIQUEFIT_API_KEYS, in the environment or in .env. See docs/operations.md.
name: cliquefit

x-settings: &settings
  CLIQUEFIT_DATABASE_URL: postgresql://cliquefit@postgres:5432/cliquefit
  CLIQUEFIT_BROKER_URL: redis://redis:6379/0
  # Apart from the URL, so that it needs no escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}

x-cliquefit: &cliquefit
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *settings
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  api:
    <<: *cliquefit
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      CLIQUEFIT_API_KEYS: ${CLIQUEFIT_API_KEYS:?set it to owner:key pairs}
    ports:
      - ${PUBLISH_ON:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
      interval: 5s
      start_period: 30s

  worker:
    <<: *cliquefit
    command: [worker]

  migrate:
    <<: *cliquefit
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cliquefit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the temporary server of the first start does not answer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, cliquefit]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups, so it keeps nothing.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 2s
      retries: 30

volumes:
  postgres:
