#!/usr/bin/env bash
# Builds the release archives and their checksums into dist/, in place of what was there.
# Usage: [VERSION=v1.2.3] dist.sh [OS/ARCH]...   (default: Linux and macOS, on amd64 and arm64)
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

program=cloudpilot-console

# The same commit, Go and tar give the same bytes, whatever the builder's locale and time zone.
export LC_ALL=C TZ=UTC

check_arguments() {
  local platform
  for platform; do
    [[ " ${platforms[*]} " == *" $platform "* && $platform != *' '* ]] ||
      die "There is no archive for \"$platform\". The platforms are: ${platforms[*]}"
  done
  [[ $version =~ ^[0-9A-Za-z][0-9A-Za-z.+_-]*$ ]] || die "VERSION goes into file names, so it must be like v1.2.3, not \"$version\"."
}

# assemble FOLDER OS_ARCH. The program is its own platform's runner, and serves the others from runners/ beside it.
assemble() {
  local folder=$1
  cp -R "$scratch/shared" "$folder"
  mv "$folder/runners/${program}_$2" "$folder/$program"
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
  [[ $# -gt 0 ]] || set -- "${platforms[@]}"
  [[ -e .git ]] || die "The archives take their version and date from git, so build them in a clone of the repository."
  version=${VERSION:-$(git describe --tags --always --dirty --abbrev=12)}
  committed=$(git log -1 --no-show-signature --format=%cd --date=format-local:%Y%m%d%H%M.%S)
  check_arguments "$@"

  scratch=$(mktemp -d)
  trap 'rm -rf -- "$scratch"' EXIT
  mkdir "$scratch/dist"
  scripts/build-runners.sh "$scratch/shared/runners" "$version"
  scripts/notices.sh >"$scratch/shared/THIRD-PARTY-NOTICES.txt"
  local platform name
  for platform; do
    name=${program}_${version}_${platform/\//_}
    say "Packing $name"
    assemble "$scratch/$name" "${platform/\//_}"
    pack "$name" >"$scratch/dist/$name.tar.gz"
    rm -rf -- "${scratch:?}/$name"
  done
  (cd "$scratch/dist" && sha256 "$program"_*.tar.gz >checksums.txt)

  # Only now, so that a failed build leaves no half of a release.
  rm -rf dist
  mv "$scratch/dist" dist
  printf '%s\n' dist/*
}

main "$@"
