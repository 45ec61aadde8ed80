# One machine. Put RECOURSE_SECRET_KEY, RECOURSE_PUBLIC_URL, POSTGRES_PASSWORD and REDIS_PASSWORD in deploy/.env:
#   docker compose -f deploy/compose.yaml up -d --build
# With an NVIDIA GPU:
#   docker compose -f deploy/compose.yaml --profile gpu up -d --build --scale tracing=0 --scale train=0
name: recourse

x-recourse: &recourse
  environment:
    RECOURSE_DATABASE_URL: postgresql://recourse:${POSTGRES_PASSWORD:?Make one with openssl rand -hex 32}@postgres/recourse
    RECOURSE_BROKER_URL: redis://:${REDIS_PASSWORD:?Make one with openssl rand -hex 32}@redis/0
    RECOURSE_SECRET_KEY: ${RECOURSE_SECRET_KEY:?Make one with openssl rand -hex 32}
    RECOURSE_PUBLIC_URL: ${RECOURSE_PUBLIC_URL:?Give the https address that the LMS will use}
    RECOURSE_ALIVE_FILE: /tmp/alive
    RECOURSE_OTHER_SECRET_KEYS: ${RECOURSE_OTHER_SECRET_KEYS:-}
    RECOURSE_CANVAS_KEYS_URL: ${RECOURSE_CANVAS_KEYS_URL:-}
    RECOURSE_EMBEDDING_MODEL: ${RECOURSE_EMBEDDING_MODEL:-}
    RECOURSE_LEASE_SECONDS: ${RECOURSE_LEASE_SECONDS:-}
    RECOURSE_RAW_EVENT_DAYS: ${RECOURSE_RAW_EVENT_DAYS:-}
    RECOURSE_COURSE_DAYS: ${RECOURSE_COURSE_DAYS:-}
    RECOURSE_AUDIT_DAYS: ${RECOURSE_AUDIT_DAYS:-}
    RECOURSE_LOG_LEVEL: ${RECOURSE_LOG_LEVEL:-}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  logging: &logging
    driver: local

x-worker: &worker
  <<: *recourse
  build: { context: .., dockerfile: deploy/Dockerfile, target: worker }
  healthcheck:
    test: [CMD, sh, -c, 'test -n "$$(find "$$RECOURSE_ALIVE_FILE" -mmin -3)"']
    start_period: 1m

services:
  postgres:
    image: postgres:15
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=4GB, -c, jit=off, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: recourse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 1g
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, recourse]
      interval: 3s
      start_period: 1m
    restart: unless-stopped
    logging: *logging

  # Nothing is saved: PostgreSQL holds the work.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    restart: unless-stopped
    logging: *logging

  migrate:
    <<: *recourse
    build: { context: .., dockerfile: deploy/Dockerfile, target: web }
    command: [recourse, migrate]
    depends_on:
      postgres: { condition: service_healthy }
    restart: "no"

  # Put a proxy with TLS in front of it.
  web:
    <<: *recourse
    build: { context: .., dockerfile: deploy/Dockerfile, target: web }
    command: [gunicorn, -c, "python:webhooks.gunicorn", -b, "0.0.0.0:8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  beat:
    <<: *recourse
    build: { context: .., dockerfile: deploy/Dockerfile, target: worker }
    command: [celery, -A, worker, --quiet, beat]

  tracing:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, gpu, -c, "1", --without-gossip, --without-mingle]

  tracing-gpu: &gpu-worker
    <<: *worker
    profiles: [gpu]
    build: { context: .., dockerfile: deploy/Dockerfile, target: cuda-worker }
    command: [celery, -A, worker, --quiet, worker, -Q, gpu, -c, "1", --without-gossip, --without-mingle]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  cpu:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, cpu, -c, "1", --without-gossip, --without-mingle]

  deliver:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, deliver, -c, "1", --without-gossip, --without-mingle]

  # Reads Canvas's API. With two processes, a slow reply holds up nothing else.
  fetch:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, fetch, -c, "2", --without-gossip, --without-mingle]

  # Slow work yields the processor to live plans.
  train:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, train, -c, "1", --without-gossip, --without-mingle]
    cpu_shares: 128

  train-gpu:
    <<: *gpu-worker
    command: [celery, -A, worker, --quiet, worker, -Q, train, -c, "1", --without-gossip, --without-mingle]
    cpu_shares: 128

  weekly:
    <<: *worker
    command: [celery, -A, worker, --quiet, worker, -Q, weekly, -c, "1", --without-gossip, --without-mingle]
    cpu_shares: 128

volumes:
  postgres:
