#!/usr/bin/env bash
# Installs what the console needs to start.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

have go || die "Building the console needs Go 1.26 or later. Get it from https://go.dev/dl/, or with: brew install go"

if [[ -z ${CONSOLE_DATABASE_URL:-} && -z ${CONSOLE_POSTGRES_BIN:-} ]]; then
  scripts/install-postgres.sh
fi
