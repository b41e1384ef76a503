# docs/production.md says how to start this. POSTGRES_PASSWORD and REDIS_PASSWORD have no defaults.
name: casewise

x-casewise: &casewise
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Any other CASEWISE_* setting goes in this file.
  env_file:
    - path: casewise.env
      required: false

x-stores: &stores
  CASEWISE_DATABASE_URL: postgresql://casewise@postgres/casewise
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for example to the output of openssl rand -hex 24}
  CASEWISE_BROKER_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD, for example to the output of openssl rand -hex 24}@redis/0

x-after-migration: &after-migration
  migrate:
    condition: service_completed_successfully
  redis:
    condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: casewise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, casewise]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only job ids, which are sent again if they are lost.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s
      retries: 12

  migrate:
    <<: *casewise
    restart: "no"
    command: [casewise, migrate]
    environment: *stores
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *casewise
    command: [casewise, serve, --no-worker]
    environment:
      <<: *stores
      CASEWISE_HOST: 0.0.0.0
      CASEWISE_PORT: "8000"
    # The API speaks plain HTTP, so by default only a TLS proxy on this machine can reach it.
    ports: ["${CASEWISE_PUBLISH:-127.0.0.1:8000}:8000"]
    depends_on: *after-migration
    stop_grace_period: 15s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          import http.client, os, sys
          api = http.client.HTTPConnection("127.0.0.1", int(os.environ["CASEWISE_PORT"]), timeout=10)
          api.request("GET", "/readyz")
          sys.exit(api.getresponse().status != 200)
      interval: 10s
      start_period: 60s

  worker:
    <<: *casewise
    command: [casewise, worker, --alive-file, alive]
    environment: *stores
    depends_on: *after-migration
    healthcheck:
      test: [CMD-SHELL, "find alive -mmin -1 | grep -q ."]
      interval: 10s
      start_period: 60s

volumes:
  postgres:
