#!/usr/bin/env bash
# Installs PgBouncer for the tests of replicas. conda-forge has none.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

install_with_apt() {
  can_use_apt || return
  say "PgBouncer is missing. Installing the system's pgbouncer package."
  as_root apt-get update -qq && apt_install pgbouncer
}

# The other tests are still worth running. Under CI, these fail instead of being skipped.
have pgbouncer || [[ -x /usr/sbin/pgbouncer ]] || install_with_apt ||
  say "The tests of replicas cannot all run without PgBouncer. Install it with:" \
    "  Debian, Ubuntu:  sudo apt-get update && sudo apt-get install -y pgbouncer" \
    "  Homebrew:        brew install pgbouncer"
