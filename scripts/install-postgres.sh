#!/usr/bin/env bash
# Installs PostgreSQL, unless a recent one is already where internal/postgres/embedded looks.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

oldest_major=15
conda_major=18

# Outside the checkout, because the data outlives it and needs the same major version.
# As root PostgreSQL runs under another account, which may not enter root's home.
if is_root; then
  conda_home=/opt/cloudpilot-console
else
  conda_home=$HOME/.local/opt/cloudpilot-console
fi

is_recent() { [[ $1 =~ ([0-9]+) && ${BASH_REMATCH[1]} -ge $oldest_major ]]; }

is_installed() {
  local on_path dir
  IFS=: read -ra on_path <<<"$PATH"
  for dir in "${on_path[@]}" /usr/lib/postgresql/*/bin /usr/pgsql-*/bin \
    {/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin "$conda_home"/postgresql-*/bin; do
    if [[ -x $dir/initdb && -x $dir/postgres ]] && is_recent "$("$dir/postgres" --version)"; then
      return
    fi
  done
  return 1
}

install_with_apt() {
  can_use_apt || return
  say "PostgreSQL is missing. Installing the system's postgresql package."
  as_root apt-get update -qq || return
  if ! is_recent "$(LC_ALL=C apt-cache policy postgresql | grep Candidate:)"; then
    say "This system has no package of PostgreSQL $oldest_major or later."
    return 1
  fi
  apt_install postgresql
}

install_with_conda() {
  umask 022 # Another account may have to run it.
  conda_create "$conda_home/postgresql-$conda_major" "postgresql=$conda_major"
}

is_installed || install_with_apt || install_with_conda ||
  die "Or install PostgreSQL $oldest_major or later yourself:" \
    "  Debian, Ubuntu:  sudo apt-get update && sudo apt-get install -y postgresql" \
    "  Homebrew:        brew install postgresql@$conda_major"
