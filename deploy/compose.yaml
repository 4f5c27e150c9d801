# docs/deployment.md explains the four variables that this needs in deploy/.env.
name: scopeline

x-app: &app
  image: scopeline
  pull_policy: never # `web` builds it, and a registry's image of that name would be a stranger's
  restart: unless-stopped
  init: true
  env_file: .env # for any other setting, such as a bucket's or a mail server's
  environment:
    DATABASE_URL: postgres://scopeline:${POSTGRES_PASSWORD:?}@database/scopeline
    CELERY_BROKER_URL: redis://broker
    SCOPELINE_ALLOWED_HOSTS: ${SITE_HOST:?}
    SCOPELINE_URL: https://${SITE_HOST:?}
    SCOPELINE_BEHIND_HTTPS_PROXY: "true"
    SCOPELINE_PROXY_FILES_AT: /files
  volumes:
    - data:/data
    - ${RECORDINGS:?}:/recordings:ro

x-worker: &worker
  <<: *app
  depends_on:
    web: { condition: service_healthy } # it migrates the database

x-gpu-worker: &gpu-worker
  <<: *worker
  image: scopeline-gpu
  profiles: [gpu]
  gpus: all

services:
  web:
    <<: *app
    build: { context: .., dockerfile: deploy/Dockerfile, args: [DEVICE=cpu, SCOPELINE_TORCH_INDEX] }
    pull_policy: build
    command: [start, --host, 0.0.0.0, --no-workers]
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_started }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://localhost:8000/health/ready/')"]
      interval: 10s
      start_period: 2m

  cpu-worker: { <<: *worker, command: [worker, cpu] }

  # Start either the profile `cpu` or the profile `gpu`.
  model-worker: { <<: *worker, command: [worker, gpu], profiles: [cpu] }
  training-worker: { <<: *worker, command: [worker, training], profiles: [cpu] }
  gpu-model-worker:
    <<: *gpu-worker
    build: { context: .., dockerfile: deploy/Dockerfile }
    pull_policy: build
    command: [worker, gpu]
  gpu-training-worker: { <<: *gpu-worker, command: [worker, training] }

  proxy:
    image: nginxinc/nginx-unprivileged:stable
    user: "1000" # Scopeline's files are readable by their owner alone
    restart: unless-stopped
    ports: ["443:8443"]
    depends_on: [web]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ${CERTIFICATES:?}:/certificates:ro
      - data:/data:ro
      - ${RECORDINGS:?}:/recordings:ro

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: scopeline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, localhost, -U, scopeline]
      interval: 5s

  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # the database is the truth about jobs

volumes:
  data:
  database:
