#!/usr/bin/env bash
# Ships the last commit as an archive and through "go install", deletes the clones, and runs the main job with each binary.
# It is apart from "make test" because a release build shares nothing with the tests' build cache.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

program=cloudpilot-console
version=v0.0.0-trial
platform=$(go env GOHOSTOS)/$(go env GOHOSTARCH)
name=${program}_${version}_${platform/\//_}

# ship NAME builds an archive in a clone of that name, and keeps it in NAME-dist.
ship() {
  git clone --quiet . "$scratch/$1"
  VERSION=$version "$scratch/$1/scripts/dist.sh" "$platform"
  mv "$scratch/$1/dist" "$scratch/$1-dist"
}

check_archive() {
  local file notice other
  (cd "$scratch/first-dist" && shasum -a 256 -c checksums.txt)
  cmp "$scratch"/{first,second}-dist/"$name.tar.gz" || die "Two builds of one commit differ."
  tar -xzf "$scratch/first-dist/$name.tar.gz" -C "$scratch"
  for file in LICENSE README.md docs/deploying.md docs/images/settings.png; do
    git show "HEAD:$file" | cmp - "$scratch/$name/$file"
  done
  for notice in CodeMirror helm.sh/helm; do
    grep -qF "$notice" "$scratch/$name/THIRD-PARTY-NOTICES.txt" || die "The notices leave out $notice."
  done
  [[ $("$scratch/$name/$program" --version) == "$program $version" ]] || die "The binary does not know its version."
  [[ $(go version -m "$scratch/$name/$program") == *CGO_ENABLED=0* ]] || die "The binary needs the builder's C library."
  for other in "${platforms[@]}"; do
    [[ $other == "$platform" ||
      $(go version -m "$scratch/$name/runners/${program}_${other/\//_}") == *"GOARCH=${other#*/}"*"GOOS=${other%/*}"* ]] ||
      die "The archive has no runner for $other."
  done
}

scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

ship first
(umask 077 && TZ=Asia/Tokyo ship second)
GOBIN=$scratch/installed go -C "$scratch/first" install "./cmd/$program"
rm -rf -- "$scratch/first" "$scratch/second"

check_archive
for binary in "$scratch/$name/$program" "$scratch/installed/$program"; do
  say "Running the main job with $binary"
  # Under CI a skipped test fails, and so does a run of no tests.
  CI=true SHIPPED_BINARY=$binary scripts/test.sh -count=1 -run '^TestTheBinaryAloneDoesTheMainJob$' ./internal/e2e
done
