# shellcheck shell=bash
# Shared by the scripts beside it. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# shellcheck disable=SC2034 # Some of the scripts use it.
platforms=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)

say() { printf '%s\n' "$@" >&2; }

die() {
  say "$@"
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

is_root() { [[ $EUID -eq 0 ]]; }

as_root() {
  if is_root; then
    "$@"
  elif [[ -t 0 ]]; then
    sudo "$@"
  else
    sudo -n "$@"
  fi
}

can_use_apt() { have apt-get && { is_root || have sudo; }; }

apt_install() { as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"; }

# browser_npm runs npm on the pages' scripts. Node is in .tools/bin if the machine has no recent one.
browser_npm() { PATH=$PWD/.tools/bin:$PATH npm --prefix internal/web/browser "$@"; }

# Its installer defines a shell function and MAMBA_EXE, and may leave the program off PATH.
find_micromamba() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" "${HOME:-}/.local/bin/micromamba"; do
    if [[ ${candidate##*/} == micromamba ]] && command -v "$candidate"; then
      return
    fi
  done
  return 1
}

say_how_to_get_micromamba() {
  say "Get micromamba with one of these, then run make again:" \
    "  any system:  bash <(curl -fsSL https://micro.mamba.pm/install.sh)" \
    "  Homebrew:    brew install micromamba"
}

# conda_create PREFIX PACKAGE... installs from conda-forge, whatever channels the user has configured.
conda_create() {
  local prefix=$1 micromamba
  shift
  if ! micromamba=$(find_micromamba); then
    say "Installing $* needs micromamba."
    say_how_to_get_micromamba
    return 1
  fi
  say "Installing $* into $prefix"
  local command=("$micromamba" create -y -p "$prefix" --override-channels -c conda-forge "$@")
  if ! "${command[@]}" --quiet >&2; then
    say "That failed. To see why, run:" "  $(printf '%q ' "${command[@]}")"
    return 1
  fi
}
