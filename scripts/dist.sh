#!/usr/bin/env bash
# Builds the release archives and their checksums into dist/, in place of what was there.
# Usage: [VERSION=v1.2.3] dist.sh [OS/ARCH]...   (default: Linux and macOS, on amd64 and arm64)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

program=cloudpilot-console
supported=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)

# The same commit, Go and tar give the same bytes, whatever the builder's locale and time zone.
export LC_ALL=C TZ=UTC

check_arguments() {
  local platform
  for platform; do
    [[ " ${supported[*]} " == *" $platform "* && $platform != *' '* ]] ||
      die "There is no archive for \"$platform\". The platforms are: ${supported[*]}"
  done
  [[ $version =~ ^[0-9A-Za-z][0-9A-Za-z.+_-]*$ ]] || die "VERSION goes into file names, so it must be like v1.2.3, not \"$version\"."
}

# assemble FOLDER OS ARCH
assemble() {
  local folder=$1
  local -x GOOS=$2 GOARCH=$3 CGO_ENABLED=0
  mkdir "$folder"
  # The version names the commit. Go's own stamp would differ between a clone and a worktree.
  go build -trimpath -buildvcs=false -ldflags="-s -w -X main.version=$version" -o "$folder/$program" "./cmd/$program"
  scripts/notices.sh >"$folder/THIRD-PARTY-NOTICES.txt"
  git ls-files -z LICENSE README.md docs | tar -cf - --null -T - | tar -xf - -C "$folder"
  chmod -R u=rwX,go=rX "$folder"
  find "$folder" -exec touch -t "$committed" {} +
}

# pack NAME leaves out what tar would record of the builder: owners, the disk's order, and macOS's ._ files.
pack() {
  local owner=(--uid 0 --gid 0)
  [[ $(tar --version) != *GNU* ]] || owner=(--owner 0 --group 0)
  (cd "$scratch" && find "$1" | sort | COPYFILE_DISABLE=1 tar -cf - --format ustar --numeric-owner "${owner[@]}" --no-recursion -T -) | gzip -n
}

sha256() {
  if have sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

main() {
  [[ $# -gt 0 ]] || set -- "${supported[@]}"
  [[ -e .git ]] || die "The archives take their version and date from git, so build them in a clone of the repository."
  version=${VERSION:-$(git describe --tags --always --dirty --abbrev=12)}
  committed=$(git log -1 --no-show-signature --format=%cd --date=format-local:%Y%m%d%H%M.%S)
  check_arguments "$@"

  scratch=$(mktemp -d)
  trap 'rm -rf -- "$scratch"' EXIT
  mkdir "$scratch/dist"
  local platform name
  for platform; do
    name=${program}_${version}_${platform/\//_}
    say "Building $name"
    rm -rf -- "${scratch:?}/$name"
    assemble "$scratch/$name" "${platform%/*}" "${platform#*/}"
    pack "$name" >"$scratch/dist/$name.tar.gz"
  done
  (cd "$scratch/dist" && sha256 "$program"_*.tar.gz >checksums.txt)

  # Only now, so that a failed build leaves no half of a release.
  rm -rf dist
  mv "$scratch/dist" dist
  printf '%s\n' dist/*
}

main "$@"
