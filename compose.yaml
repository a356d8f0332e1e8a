# A production site on one machine. docs/hosting.md explains it.
name: anchorboard

x-anchorboard: &anchorboard
  build: .
  init: true
  restart: unless-stopped
  env_file: [.env]
  environment:
    DATABASE_URL: postgres://anchorboard:${ANCHORBOARD_SERVICE_PASSWORD:?put a random one in .env}@database/anchorboard
    REDIS_URL: redis://:${ANCHORBOARD_SERVICE_PASSWORD}@queue:6379/0
  volumes: [home:/data]
  cap_drop: [ALL]

services:
  web:
    <<: *anchorboard
    ports: ["127.0.0.1:8000:8000"]
    security_opt: [no-new-privileges]
    depends_on:
      database: {condition: service_healthy}
      queue: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *anchorboard
    command: [worker]
    # Chromium's sandbox makes namespaces, which Docker's default system-call filter forbids.
    security_opt: [no-new-privileges, seccomp=unconfined]
    shm_size: 1gb
    depends_on:
      web: {condition: service_healthy}

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: anchorboard
      POSTGRES_PASSWORD: ${ANCHORBOARD_SERVICE_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=anchorboard]
      interval: 5s

  queue:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${ANCHORBOARD_SERVICE_PASSWORD}"]

volumes:
  home:
  database:
