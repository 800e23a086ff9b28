# docker compose up --detach --build
# docker compose exec web wheeltapper password
name: wheeltapper

x-part: &part
  build: .
  restart: unless-stopped
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgresql://wheeltapper@%2Frun%2Fpostgresql/wheeltapper
    REDIS_URL: redis+socket:///run/redis/socket
    WHEELTAPPER_URL: ${WHEELTAPPER_URL:-http://127.0.0.1:${WHEELTAPPER_PORT:-8000}}
  volumes:
    - home:/data
    - postgres-socket:/run/postgresql
    - redis-socket:/run/redis
  # The web server applies the migrations before it turns healthy.
  depends_on:
    web:
      condition: service_healthy

x-worker: &worker
  <<: *part
  shm_size: 1gb
  healthcheck:
    test: [CMD, wheeltapper, manage, worker_alive]
    interval: 60s
    timeout: 30s
    start_period: 60s

services:
  web:
    <<: *part
    ports:
      - 127.0.0.1:${WHEELTAPPER_PORT:-8000}:8000
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/web/')"]
      interval: 10s
      timeout: 10s
      start_period: 120s

  inspect:
    <<: *worker
    command: [wheeltapper, service, inspect]

  teach:
    <<: *worker
    command: [wheeltapper, service, teach]

  # docker compose --profile gpu up --detach --scale inspect=0 --scale teach=0
  inspect-gpu: &gpu-worker
    <<: *worker
    command: [wheeltapper, service, inspect]
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  teach-gpu:
    <<: *gpu-worker
    command: [wheeltapper, service, teach]

  sweep:
    <<: *part
    command: [wheeltapper, service, sweep]

  # The database and the broker have no network, and so no password to leak. Only their sockets are shared.
  postgres:
    image: postgres:17
    restart: unless-stopped
    network_mode: none
    shm_size: 256mb
    environment:
      POSTGRES_USER: wheeltapper
      POSTGRES_HOST_AUTH_METHOD: trust
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes:
      - database:/var/lib/postgresql/data
      - postgres-socket:/var/run/postgresql
    healthcheck:
      # Over TCP, because the image's first-run server already answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wheeltapper]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:7
    restart: unless-stopped
    network_mode: none
    command: [redis-server, --port, "0", --unixsocket, /data/socket, --unixsocketperm, "666", --save, ""]
    volumes:
      - redis-socket:/data
    healthcheck:
      test: [CMD, redis-cli, -s, /data/socket, ping]
      interval: 5s

volumes:
  home:
  database:
  postgres-socket:
  redis-socket:
