#!/usr/bin/env bash
# Installs pinned tools from conda-forge and links them into .tools/bin.
# Usage: install-tools.sh [clients|linters|testing]...   (default: all three)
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
  install_prefix testing kubernetes-server=1.34.3 etcd=3.4.16 zsh=5.9
  link testing etcd kube-apiserver kube-controller-manager kube-scheduler zsh
  install_prefix helm3 kubernetes-helm=3.19.0
  link_as helm3 helm helm3
  link_as clients helm helm4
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
  [[ $# -gt 0 ]] || set -- clients linters testing
  mkdir -p .tools/bin
  local group
  for group; do
    case $group in
      clients) install_clients ;;
      linters) install_linters ;;
      testing)
        install_clients
        install_testing
        ;;
      *) die "Usage: $0 [clients|linters|testing]..." ;;
    esac
  done
}

main "$@"
