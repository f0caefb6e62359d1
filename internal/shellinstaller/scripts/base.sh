#!/usr/bin/env bash
# An installer of cloudpilot-console. A pasted command downloads it, checks its SHA-256, and runs it with a private
# folder to work in. It holds nothing about any cluster, and runs nothing before its last line.
# It has to work in bash 3.2, which macOS ships.

begin() {
  set -euo pipefail
  # With this on, bash 5.2 takes an & in a replacement for the matched text.
  shopt -u patsub_replacement 2>/dev/null || true
  # A closed pipe or terminal must not end a run between two changes.
  trap '' PIPE
  dir=$1
  journal=$dir/journal
  context=
}

say() { printf '%s\n' "$*" 2>/dev/null || true; }

# The journal is what the console shows as the run's history.
record() {
  local now=${EPOCHREALTIME:-$(date +%s)} text=${2:-}
  printf '%s %s %s\n' "${now/,/.}" "$1" "${text//$'\n'/ }" >>"$journal"
}

step() {
  say "==> $*"
  record step "$*"
}

note() {
  say "    $*"
  record note "$*"
}

warn() {
  say "    warning: $*" >&2
  record warn "$*"
}

# complain gives a cause of failure, which may have several lines.
complain() {
  local line prefix='error: '
  while IFS= read -r line; do
    [ -n "$line" ] || continue
    say "    $prefix$line" >&2
    record fail "$line"
    prefix='  '
  done <<<"$*"
  # shellcheck disable=SC2034 # Read by the installers that record a run.
  complained=true
}

fail() {
  complain "$*"
  exit 1
}

require_tools() {
  local tool
  for tool; do
    type -P "$tool" >/dev/null || fail "$tool is not installed, or not on PATH. Install it, and run the command again."
    if printenv "BASH_FUNC_$tool%%" >/dev/null 2>&1; then
      warn "The exported shell function $tool is not used. The installer runs the program on PATH."
    fi
  done
}

sha256_of() {
  local sum
  sum=$({ sha256sum || shasum -a 256 || openssl dgst -sha256 -r; } <"$1" 2>/dev/null)
  printf '%s' "${sum%% *}"
}
