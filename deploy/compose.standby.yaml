# Two approvalds and two edges on PostgreSQL. Write COMPOSE_FILE=compose.standby.yaml in .env; docs/standby.md has the rest.
# Settings, and the chats to run, go in a file .env beside this one, and routes in config/config.yaml.
# `approvalctl deployment` writes this file, so keep changes of your own in compose.override.yaml, and add that to COMPOSE_FILE.
name: approvald

x-service: &service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  user: "65532:65532"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 25s

x-health: &health
  interval: 5s
  timeout: 10s
  retries: 3
  start_period: 30s

x-ledger: &ledger
  <<: *service
  environment: &ledger-settings
    APPROVALD_DATABASE_URL: postgres://approvald@/approvald?host=/run/postgresql
    APPROVALD_ADDR: unix:/run/approvald/approvald.sock,unix:/run/approvald/approvald-2.sock
    TZ: ${TZ:-UTC}
    APPROVALD_CONFIG: /etc/approvald/config.yaml
    APPROVALD_PUBLIC_URL: ${APPROVALD_PUBLIC_URL:-}
    # For agents on the host. It is plain TCP, so it is published on loopback only.
    APPROVALD_LISTEN: tcp://0.0.0.0:18788
    APPROVALD_ALLOW_PLAINTEXT: "1"
    APPROVALD_METRICS_LISTEN: 0.0.0.0:18781
    # Each token has a volume of its own, which only its service mounts.
    APPROVALD_EDGE_TOKEN_FILE: /run/tokens/edge/token
    APPROVALD_CHANNEL_QQ_TOKEN_FILE: /run/tokens/qq/token
    APPROVALD_CHANNEL_SLACK_TOKEN_FILE: /run/tokens/slack/token
    APPROVALD_CHANNEL_TELEGRAM_TOKEN_FILE: /run/tokens/telegram/token
  volumes:
    - ./config:/etc/approvald:ro
    - state:/var/lib/approvald
    - socket:/run/approvald
    - postgres-socket:/run/postgresql:ro
    - edge-token:/run/tokens/edge
    - qq-token:/run/tokens/qq
    - slack-token:/run/tokens/slack
    - telegram-token:/run/tokens/telegram
  tmpfs: [/tmp]

x-after-init: &after-init
  init:
    condition: service_completed_successfully

services:
  # It has no network and so needs no password: only the approvalds mount its socket.
  postgres:
    image: postgres:15
    network_mode: none
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    environment:
      POSTGRES_USER: approvald
      POSTGRES_HOST_AUTH_METHOD: trust
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-socket:/var/run/postgresql
    healthcheck:
      <<: *health
      # The server that sets a new volume up has a socket too, but no port.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, approvald]

  # Makes the ledger and the tokens on the first start, and exits.
  init:
    <<: *ledger
    command: [approvald, init, --standby-dir, /var/lib/approvald/approvald-2]
    depends_on:
      postgres: {condition: service_healthy}
    restart: "no"

  approvald: &approvald
    <<: *ledger
    command: [approvald, serve]
    # Compose stops services in reverse order, so these can pass on what approvald cancels as it stops.
    depends_on:
      edge: {condition: service_started}
      edge-2: {condition: service_started}
      postgres: {condition: service_healthy}
      qq: {condition: service_started, required: false}
      slack: {condition: service_started, required: false}
      telegram: {condition: service_started, required: false}
    ports:
      - 127.0.0.1:18788:18788
    healthcheck:
      <<: *health
      test: [CMD, approvald, health, --or-standby]

  # Whichever of the two starts first is active.
  approvald-2:
    <<: *approvald
    environment:
      <<: *ledger-settings
      APPROVALD_STATE_DIR: /var/lib/approvald/approvald-2
      APPROVALD_SOCKET: /run/approvald/approvald-2.sock
    ports:
      - 127.0.0.1:18798:18788

  edge: &edge
    <<: *service
    command: [approval-edge]
    depends_on: *after-init
    environment:
      APPROVALD_ADDR: unix:/run/approvald/approvald.sock,unix:/run/approvald/approvald-2.sock
      APPROVALD_TOKEN_FILE: /run/tokens/edge/token
      APPROVALD_PUBLIC_URL: ${APPROVALD_PUBLIC_URL:-}
      APPROVALD_EDGE_LISTEN: 0.0.0.0:18789
      APPROVALD_EDGE_TRUSTED_PROXIES: ${APPROVALD_EDGE_TRUSTED_PROXIES:-}
    ports:
      - 127.0.0.1:18789:18789
    volumes:
      - socket:/run/approvald:ro
      - edge-token:/run/tokens/edge:ro
    healthcheck:
      <<: *health
      test: [CMD, approval-edge, health]

  edge-2:
    <<: *edge
    ports:
      - 127.0.0.1:18799:18789

  qq:
    <<: *service
    profiles: [qq]
    command: [approval-qq]
    depends_on: *after-init
    environment:
      TZ: ${TZ:-UTC}
      APPROVALD_ADDR: unix:/run/approvald/approvald.sock,unix:/run/approvald/approvald-2.sock
      APPROVALD_TOKEN_FILE: /run/tokens/qq/token
      APPROVALD_QQ_APP_ID: ${APPROVALD_QQ_APP_ID:-}
      APPROVALD_QQ_SECRET_FILE: /run/secrets/qq.secret
      APPROVALD_CHANNEL_LANGUAGE: ${APPROVALD_CHANNEL_LANGUAGE:-zh}
      APPROVALD_CHANNEL_HEALTH_ADDR: 0.0.0.0:18783
    secrets: [qq.secret]
    volumes:
      - socket:/run/approvald:ro
      - qq-token:/run/tokens/qq:ro
    healthcheck:
      <<: *health
      test: [CMD, approval-qq, health]

  slack:
    <<: *service
    profiles: [slack]
    command: [approval-slack]
    depends_on: *after-init
    environment:
      TZ: ${TZ:-UTC}
      APPROVALD_ADDR: unix:/run/approvald/approvald.sock,unix:/run/approvald/approvald-2.sock
      APPROVALD_TOKEN_FILE: /run/tokens/slack/token
      APPROVALD_SLACK_BOT_TOKEN_FILE: /run/secrets/slack.bot-token
      APPROVALD_SLACK_APP_TOKEN_FILE: /run/secrets/slack.app-token
      APPROVALD_CHANNEL_LANGUAGE: ${APPROVALD_CHANNEL_LANGUAGE:-en}
      APPROVALD_CHANNEL_HEALTH_ADDR: 0.0.0.0:18784
    secrets: [slack.bot-token, slack.app-token]
    volumes:
      - socket:/run/approvald:ro
      - slack-token:/run/tokens/slack:ro
    healthcheck:
      <<: *health
      test: [CMD, approval-slack, health]

  telegram:
    <<: *service
    profiles: [telegram]
    command: [approval-telegram]
    depends_on: *after-init
    environment:
      TZ: ${TZ:-UTC}
      APPROVALD_ADDR: unix:/run/approvald/approvald.sock,unix:/run/approvald/approvald-2.sock
      APPROVALD_TOKEN_FILE: /run/tokens/telegram/token
      APPROVALD_TELEGRAM_TOKEN_FILE: /run/secrets/telegram.token
      APPROVALD_CHANNEL_LANGUAGE: ${APPROVALD_CHANNEL_LANGUAGE:-en}
      APPROVALD_CHANNEL_HEALTH_ADDR: 0.0.0.0:18782
    secrets: [telegram.token]
    volumes:
      - socket:/run/approvald:ro
      - telegram-token:/run/tokens/telegram:ro
    healthcheck:
      <<: *health
      test: [CMD, approval-telegram, health]

secrets:
  qq.secret:
    file: ./secrets/qq.secret
  slack.bot-token:
    file: ./secrets/slack.bot-token
  slack.app-token:
    file: ./secrets/slack.app-token
  telegram.token:
    file: ./secrets/telegram.token

volumes:
  state:
  socket:
  postgres:
  postgres-socket:
  edge-token:
  qq-token:
  slack-token:
  telegram-token:
