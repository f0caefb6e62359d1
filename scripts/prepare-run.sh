#!/usr/bin/env bash
# Installs what the console needs to start, and what its commands need when they are pasted.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

have go || die "Building the console needs Go 1.26 or later. Get it from https://go.dev/dl/, or with: brew install go"

if [[ -z ${CONSOLE_DATABASE_URL:-} && -z ${CONSOLE_POSTGRES_BIN:-} ]]; then
  scripts/install-postgres.sh
fi

# The console itself runs neither program, so their absence does not stop it.
if ! have helm || ! have kubectl; then
  if scripts/install-tools.sh clients; then
    say "The commands that you will paste need helm and kubectl. In that shell, first run:" \
      "  export PATH=\"\$PATH\":$(printf %q "$PWD/.tools/bin")"
  else
    say "Starting anyway. The commands that you will paste need helm and kubectl; with Homebrew:" \
      "  brew install helm kubernetes-cli"
  fi
fi
