# The console and its PostgreSQL on one machine. docs/deploying.md says how to make the .env that it needs.
name: cloudpilot-console

services:
  console:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    environment:
      CONSOLE_DATABASE_URL: postgres://console@postgres:5432/console?sslmode=disable
      # Apart from the URL, where it would need percent-encoding.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put a password for the database in .env}
      CONSOLE_ADMIN_KEY: ${CONSOLE_ADMIN_KEY:?put a key of 24 characters or more in .env}
      CONSOLE_PUBLIC_URL: ${CONSOLE_PUBLIC_URL:-http://127.0.0.1:${CONSOLE_PORT:-8080}}
      # These pass through if they are set.
      CONSOLE_ENCRYPTION_KEY:
      CONSOLE_SAMPLES:
      CONSOLE_LOG_LEVEL:
      CONSOLE_TRUSTED_PROXIES:
      CONSOLE_OIDC_ISSUER:
      CONSOLE_OIDC_CLIENT_ID:
      CONSOLE_OIDC_CLIENT_SECRET:
      CONSOLE_OIDC_ROLES:
      CONSOLE_OIDC_GRANTS:
      CONSOLE_OIDC_GROUPS_CLAIM:
      CONSOLE_OIDC_SCOPES:
    # This port has no TLS. Other machines come through a proxy that adds it.
    ports:
      - 127.0.0.1:${CONSOLE_PORT:-8080}:8080
    # It has no health check of its own: the image has no program to make one, and no service waits for it.
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    # The console gives open requests 20 seconds.
    stop_grace_period: 25s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: console
      POSTGRES_DB: console
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password for the database in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=console, --dbname=console]
      interval: 5s
      timeout: 3s
      retries: 5
      start_period: 1m
    restart: unless-stopped

volumes:
  database:
