#!/usr/bin/env bash
# Installs pinned tools from conda-forge and links them into .tools/bin, and the pages' packages from npm.
# Usage: install-tools.sh [clients|linters|testing|npm]...   (default: all four)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

install_clients() {
  install_prefix clients kubernetes-helm=4.2.0 kubernetes-client=1.34.3
  link clients helm kubectl
}

install_linters() {
  install_prefix linters shellcheck=0.11.0 golangci-lint=2.12.2
  link linters shellcheck golangci-lint
}

install_testing() {
  install_prefix testing kubernetes-server=1.34.3 etcd=3.4.16 zsh=5.9 docker-compose=5.5.1
  link testing etcd kube-apiserver kube-controller-manager kube-scheduler zsh docker-compose
  install_prefix helm3 kubernetes-helm=3.19.0
  link_as helm3 helm helm3
  link_as clients helm helm4
}

install_npm() {
  local oldest_node=20 lock=internal/web/browser/package-lock.json stamp=internal/web/browser/node_modules/.installed
  if ! have npm || ! [[ $(node --version 2>/dev/null) =~ ([0-9]+) && ${BASH_REMATCH[1]} -ge $oldest_node ]]; then
    install_prefix node nodejs=22
    link node node npm
  fi
  if ! cmp -s "$lock" "$stamp"; then
    say "Installing the packages of $lock"
    browser_npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    cp "$lock" "$stamp"
  fi
}

# The stamp is written last, so an interrupted install is redone. It names the folder, as a prefix cannot be moved.
install_prefix() {
  local prefix=$PWD/.tools/conda/$1
  shift
  local stamp=$prefix/.pins wanted="$prefix $*"
  if [[ -f $stamp && $(<"$stamp") == "$wanted" ]]; then
    return
  fi
  rm -rf -- "$prefix"
  conda_create "$prefix" "$@"
  printf '%s\n' "$wanted" >"$stamp"
}

# Only named programs are linked, so that a prefix's own openssl or tput never shadows the system's.
link() {
  local prefix=$1 program
  shift
  for program; do
    link_as "$prefix" "$program" "$program"
  done
}

link_as() {
  local target=../conda/$1/bin/$2 name=.tools/bin/$3
  [[ $(readlink "$name") == "$target" ]] || ln -sf "$target" "$name"
}

main() {
  [[ $# -gt 0 ]] || set -- clients linters testing npm
  mkdir -p .tools/bin
  local group
  for group; do
    case $group in
      clients) install_clients ;;
      linters) install_linters ;;
      npm) install_npm ;;
      testing)
        install_clients
        install_testing
        ;;
      *) die "Usage: $0 [clients|linters|testing|npm]..." ;;
    esac
  done
}

main "$@"
